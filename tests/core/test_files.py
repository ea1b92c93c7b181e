import errno
import os
import signal
import subprocess
import sys

import pytest

from ada_gui.core.errors import AdaError, explain
from ada_gui.core.files import atomic_file, atomic_folder, check_new_folder, check_writable


def test_a_full_disk_keeps_the_old_file_and_is_put_into_words(tmp_path):
    path = tmp_path / "model.ada"
    path.write_text("old")
    with pytest.raises(OSError) as failure, atomic_file(path) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert explain(failure.value) == f"{path}: No space left on device."
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]


def test_a_kill_in_mid_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "model.ada"
    path.write_text("old")
    script = (
        "import os, pathlib, sys; from ada_gui.core.files import atomic_file\n"
        "with atomic_file(pathlib.Path(sys.argv[1])) as f: f.write(b'half'); f.flush();"
        " os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert path.read_text() == "old"


def test_a_folder_appears_whole_or_not_at_all(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "out") as folder:
        (folder / "a").touch()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
    with atomic_folder(tmp_path / "out") as folder:
        (folder / "a").touch()
    with pytest.raises(AdaError, match="already exists"), atomic_folder(tmp_path / "out"):
        pass
    assert (tmp_path / "out" / "a").exists()


def test_an_output_may_not_be_an_input_or_a_folder(tmp_path):
    labels = tmp_path / "labels.json"
    labels.touch()
    for path, words in (
        (labels, "one of the inputs"),
        (tmp_path, "is a folder"),
        (labels / "x", "not a writable"),
    ):
        with pytest.raises(AdaError, match=words):
            check_writable(path, [labels])


@pytest.mark.skipif(sys.platform == "win32", reason="there are no named pipes among files")
def test_an_output_never_replaces_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(AdaError, match="device or a pipe"):
        check_writable(tmp_path / "pipe")


def test_a_folder_that_cannot_be_made_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(AdaError, match="not a writable"):
        check_new_folder(tmp_path / "file" / "out")


def test_running_out_of_memory_is_expected_and_a_bug_is_not():
    assert "ADA_DEVICE=cpu" in explain(RuntimeError("CUDA out of memory. Tried to allocate 2 GiB"))
    assert "memory" in explain(MemoryError())
    assert explain(RuntimeError("shapes do not match")) is None


def test_the_working_folder_is_not_swapped_away(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AdaError, match="new folder inside it"), atomic_folder(tmp_path):
        pass


KILLED = """
import os, pathlib, sys
from ada_gui.core.files import atomic_folder
with atomic_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "half").touch()
    os.kill(os.getpid(), 9)
"""


def test_what_a_killed_export_left_goes_with_the_next_one(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "out"])
    assert len(list(tmp_path.iterdir())) == 1
    with atomic_folder(tmp_path / "running") as running:
        with atomic_file(tmp_path / "other.json"):
            pass
        assert set(tmp_path.iterdir()) == {running, tmp_path / "other.json"}


def test_a_full_disk_is_not_blamed_on_the_file_being_copied(tmp_path):
    with pytest.raises(OSError) as failure, atomic_folder(tmp_path / "out") as folder:
        raise OSError(errno.ENOSPC, "No space left on device", "source/a.jpg", None, str(folder / "a.jpg"))
    assert explain(failure.value) == f"{tmp_path / 'out'}: No space left on device."
