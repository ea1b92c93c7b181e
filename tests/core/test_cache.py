import subprocess
import sys

import numpy as np
import pytest

from ada_gui.core.cache import Shelf, cache_sizes, clear_cache
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError


@pytest.fixture
def image(tmp_path, monkeypatch):
    monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path))
    (tmp_path / "a.jpg").write_bytes(b"first")
    return Image(1, "a.jpg", str(tmp_path / "a.jpg"), 4, 3)


def fetch(image, value):
    return Shelf("test").fetch(image, lambda: {"x": np.full(5000, value)})["x"][2500]


def test_entries_follow_the_content_of_the_picture(image, tmp_path):
    assert (fetch(image, 1), fetch(image, 2)) == (1, 1)
    (tmp_path / "copy.jpg").write_bytes(b"first")
    assert fetch(Image(2, "copy.jpg", str(tmp_path / "copy.jpg"), 4, 3), 3) == 1
    (tmp_path / "a.jpg").write_bytes(b"changed")
    assert fetch(image, 4) == 4
    (tmp_path / "a.jpg").unlink()
    with pytest.raises(ImageError, match=r"a\.jpg"):
        fetch(image, 5)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-40],
        lambda data: data[:20000] + b"\xff" + data[20001:],
        bytes.swapcase,
        lambda data: data.replace(b"(5000,)", b"(3000,)"),
        lambda data: data.replace(b"(5000,), }", b"(5000,),  "),
    ],
)
def test_a_damaged_entry_is_rebuilt(image, damage):
    fetch(image, 1)
    entry = Shelf("test").path(image)
    entry.write_bytes(damage(entry.read_bytes()))
    assert (fetch(image, 2), fetch(image, 3)) == (2, 2)


def test_two_processes_share_an_entry_without_tearing_it(image):
    script = (
        "import sys, numpy as np; from ada_gui.core.cache import *\n"
        "image, shelf = Image(1, '', sys.argv[1], 4, 3), Shelf('test')\n"
        "for _ in range(100):\n"
        "    shelf.put(image, {'x': np.full(50000, int(sys.argv[2]))})\n"
        "    assert len(set(read_arrays(shelf.path(image))['x'][::999])) == 1"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, image.path, value]) for value in "12"]
    assert [writer.wait() for writer in writers] == [0, 0]


def test_clearing_touches_only_our_own_files(image, tmp_path):
    fetch(image, 1)
    assert cache_sizes()["test"] > 40000
    clear_cache()
    assert cache_sizes() == {}
    assert (tmp_path / "a.jpg").exists()
