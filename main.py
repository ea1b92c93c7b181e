"""Start ADA from a checkout: `python main.py ...` is the same program as `ada ...`."""

import sys

from ada_gui.__main__ import main

if __name__ == "__main__":
    sys.exit(main())
