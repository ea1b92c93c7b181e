"""File > Save to Dataset, and what the export dialogs say before they write."""

from ada_gui.gui.review.export_dialog import CorrectedExportDialog
from ada_gui.gui.shell.save_dialog import SaveDialog
from tests.formats.datasets.samples import YOLO_ROW, coco_box, coco_file, files_under, yolo_folder


def test_saving_shows_the_change_first_and_can_be_undone(user, window, tmp_path):
    root, state = yolo_folder(tmp_path / "pets", f"{YOLO_ROW}\n" * 2), window.state
    before = files_under(root)
    user.open(root)
    assert not user.action("Save to Dataset").isEnabled()
    state.edits.delete([1])
    state.edits.add(0, [(0, 0, 10, 10)], ["<b>fox"])

    def preview():
        user.menu("Save to Dataset")
        user.settle()
        return next(dialog for dialog in window.findChildren(SaveDialog) if dialog.isVisible())

    dialog = preview()
    assert [dialog.files.item(row).text() for row in range(dialog.files.count())] == [
        "data.yaml",
        "labels/train/a.txt",
    ]
    assert '+ names: [dog, cat, "<b>fox"]' in dialog.diff.toPlainText()
    dialog.reject()
    user.settle()
    assert files_under(root) == before

    user.click(preview().confirm)
    user.settle()
    assert (root / "labels/train/a.txt").read_text() == f"{YOLO_ROW}\n2 0.025 0.05 0.05 0.1\n"
    assert len(state.source.annotations) == len(state.dataset.annotations) == 2
    assert (state.edits.review.corrections, state.edits.review.stale) == (0, [])

    user.answers.append("Restore")
    user.menu("Undo Last Save")
    user.settle()
    assert files_under(root) == before and state.dataset.class_counts() == {"dog": 1, "cat": 0, "<b>fox": 1}


def test_a_guessed_mask_is_told_before_the_export(user, window, tmp_path):
    user.open(coco_file(tmp_path / "pets", annotations=[coco_box(segmentation=[[20, 10, 120, 10, 20, 60]])]))
    window.state.edits.move({0: (0, 0, 50, 50)})
    dialog = CorrectedExportDialog(window.state, window.state.edits.review, window)
    dialog.open()
    user.settle()
    assert "Masks stretched to fit their moved boxes" in dialog.losses.text() and dialog.losses.isVisible()
    dialog.reject()
