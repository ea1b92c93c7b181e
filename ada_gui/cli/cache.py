"""Show the size of the feature cache, or clear it. Whatever is cleared is rebuilt when it is needed."""

import argparse

from tqdm import tqdm

from ada_gui.core.cache import cache_root, cache_sizes, clear_cache
from ada_gui.core.errors import AdaError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clear", nargs="?", const="", metavar="SHELF", help="delete one shelf, or everything"
    )


def run(args: argparse.Namespace) -> int:
    if args.clear and args.clear not in cache_sizes():
        raise AdaError(f"{cache_root()}: has no shelf called {args.clear!r}. `ada cache` lists them.")
    if args.clear is not None:
        clear_cache(args.clear or None)
    sizes = cache_sizes()
    for name, size in [*sizes.items(), (str(cache_root()), sum(sizes.values()))]:
        print(f"{tqdm.format_sizeof(size, 'B'):>8}  {name}")
    return 0
