import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def ultralytics(tmp_path_factory):
    """`ultralytics(folder, task)` gives each split's pictures and labels as that trainer loads them."""
    home = tmp_path_factory.mktemp("ultralytics")
    command = [sys.executable, Path(__file__).with_name("ultralytics_loader.py"), home]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=home
    ) as loader:

        def load(folder, task="detect", config="data.yaml"):
            with tempfile.TemporaryDirectory() as scratch:
                # An export must work wherever it is moved to, and the loader writes caches into it.
                copy = shutil.copytree(folder, Path(scratch) / "moved")
                print(json.dumps([str(copy / config), task]), file=loader.stdin, flush=True)
                found = json.loads(loader.stdout.readline())
            if "error" in found:
                raise RuntimeError(found["error"])
            return found

        yield load
