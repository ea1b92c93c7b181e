import pytest
from PIL import Image as Pillow
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from ada_gui.formats import open_dataset
from ada_gui.gui.class_colors import class_colors
from ada_gui.gui.editor.workspace import EditorWorkspace
from ada_gui.gui.review.workspace import ReviewWorkspace
from ada_gui.gui.state import EditRequest
from ada_gui.labels.findings_file import write_findings
from ada_gui.workflows.review import corrected_dataset, open_review
from tests.labels import PETS, PETS_CORRECTED, labels_of, make, pets_audit, write_coco

LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
CAT, DOG = PETS["a.png"]


class Hand:
    """Works in the picture's own pixels."""

    def __init__(self, user, path):
        self.user, self.state = user, user.window.state
        user.open(path)
        self.press("Return")
        self.view = user.window.workspace(EditorWorkspace).view
        self.canvas, self.session = self.view.canvas, self.view.session

    def at(self, x, y):
        return self.canvas.to_screen().map(QPointF(x, y)).toPoint()

    def press(self, *keys):
        for key in keys:
            self.user.press(key)
            self.user.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)
        self.press("Return")

    def click(self, x, y, held=Qt.KeyboardModifier.NoModifier, button=LEFT):
        QTest.mouseClick(self.canvas, button, held, self.at(x, y))

    def drag(self, start, end, held=Qt.KeyboardModifier.NoModifier):
        start, end = self.at(*start), self.at(*end)
        QTest.mousePress(self.canvas, LEFT, held, start)
        QTest.mouseMove(self.canvas, end)
        self.canvas.repaint()
        QTest.mouseRelease(self.canvas, LEFT, held, end)

    def saved(self, name=None):
        """What a new process would find, in whole pixels."""
        labels = labels_of(corrected_dataset(open_review(open_dataset(self.state.source.source)))[0])
        rounded = {file: [(c, tuple(map(round, box))) for c, box in boxes] for file, boxes in labels.items()}
        return rounded[name] if name else rounded

    def color_at(self, x, y):
        return self.canvas.grab().toImage().pixelColor(self.at(x, y))


@pytest.fixture
def hand(user, tmp_path):
    return Hand(user, write_coco(tmp_path / "pets"))


@pytest.fixture
def audited(hand, tmp_path):
    write_findings(tmp_path / "findings.json", pets_audit(), make(tmp_path / "pets"))
    hand.user.menu("Open Findings", tmp_path / "findings.json")
    hand.user.settle()
    return hand


def test_move_resize_and_undo(hand):
    hand.drag((30, 30), (35, 40))
    hand.drag((140, 90), (150, 110))
    assert hand.saved("a.png") == [("cat", (15, 20, 65, 60)), ("dog", (80, 20, 150, 110))]
    hand.press("]", "Ctrl+Z")
    assert (hand.session.image.name, [row.name for row in hand.session.selected_rows]) == ("a.png", ["dog"])
    hand.press("Ctrl+Z")
    assert hand.saved() == PETS


def test_a_slip_a_pan_and_an_escaped_drag_change_nothing(hand):
    start = hand.at(30, 30)
    hand.user.drag(hand.canvas, start, start + QPoint(3, 2))
    QTest.mousePress(hand.canvas, LEFT, pos=start)
    QTest.mouseMove(hand.canvas, hand.at(50, 60))
    hand.press("Esc")
    QTest.mouseRelease(hand.canvas, LEFT, pos=hand.at(50, 60))
    hand.drag((30, 100), (50, 100))
    assert hand.canvas.region.left() == pytest.approx(-20, abs=0.5)
    assert not hand.state.edits.history.canUndo()


def test_a_second_delete_has_nothing_to_fall_on(audited):
    review = audited.user.window.workspace(ReviewWorkspace).view
    audited.press("F", "D", "D", "A", "K")
    assert audited.saved() == {**PETS, "a.png": [DOG]} and audited.session.image.name == "a.png"
    assert "Select a box" in audited.user.window.statusBar().currentMessage()
    audited.press("F")
    assert review.isVisible() and review.listing.index == 0


def test_the_queue_says_when_it_has_moved_to_another_picture(audited):
    detail = audited.user.window.workspace(ReviewWorkspace).view.detail
    seen = []
    for key in "KK":
        audited.press(key)
        seen.append((detail.image_name.text(), detail.arrived.isVisible()))
    assert seen == [("b.png", True), ("b.png", False)]
    assert not audited.user.action("Delete").autoRepeat()


def test_a_double_press_in_the_queue_deletes_nothing_on_the_next_picture(audited, monkeypatch):
    monkeypatch.setattr("ada_gui.gui.review.detail.DOUBLE_PRESS_SECONDS", 60)
    audited.press("D", "D")
    assert audited.saved() == {**PETS, "a.png": [DOG]}
    monkeypatch.setattr("ada_gui.gui.review.detail.DOUBLE_PRESS_SECONDS", 0)
    audited.press("D")
    assert audited.saved("b.png") == PETS["b.png"][1:]


def test_findings_that_arrive_interrupt_neither_typing_nor_drawing(hand):
    hand.press(".", "R")
    hand.session.refresh()
    hand.type("d")
    hand.press("C")
    hand.type("cat")
    hand.press("N")
    hand.click(70, 60)
    hand.session.refresh()
    hand.click(100, 90)
    assert hand.saved("a.png") == [("dog", CAT[1]), DOG, ("cat", (70, 60, 100, 90))]


def test_several_boxes_move_relabel_and_go_in_one_step_each(hand):
    hand.drag((2, 2), (150, 100), SHIFT)
    hand.drag((30, 30), (0, 35))
    hand.press("R")
    hand.type("<b>fox")
    assert hand.saved("a.png") == [("<b>fox", (0, 15, 50, 55)), ("<b>fox", (70, 25, 130, 95))]
    hand.click(30, 30, SHIFT)
    hand.press("D")
    assert hand.saved("a.png") == [("<b>fox", (0, 15, 50, 55))]
    hand.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert hand.saved() == PETS


def test_copies_keep_their_place_on_another_picture_and_step_aside_on_their_own(hand):
    hand.press(".", "Ctrl+C", "Ctrl+V", "Ctrl+V", "]", "]", "Ctrl+V")
    assert hand.saved("a.png")[2:] == [("cat", (22, 20, 72, 60)), ("cat", (35, 30, 85, 70))]
    assert hand.saved("c.png")[1] == CAT


def test_a_bare_folder_gets_its_first_class_and_boxes(user, tmp_path):
    for name in ("a.png", "b.png"):
        Pillow.effect_noise((160, 120), 50).save(tmp_path / name)
    hand = Hand(user, tmp_path)
    hand.press("P", "N")
    hand.drag((10, 10), (60, 50))
    hand.press("Esc")
    assert not hand.session.rows and hand.view.drawing.unnamed is None
    hand.press("Shift+N")
    hand.drag((60, 50), (10, 10))
    hand.type("duck")
    hand.click(70, 60)
    hand.click(100, 90)
    hand.press("]")
    hand.drag((150, 100), (175, 125))
    assert hand.saved() == {
        "a.png": [("duck", (10, 10, 60, 50)), ("duck", (70, 60, 100, 90))],
        "b.png": [("duck", (150, 100, 160, 120))],
    }


def test_the_keyboard_alone_draws_moves_and_resizes(hand):
    hand.press("C")
    hand.type("do")
    hand.press("N", "Return", "Shift+Left", "Ctrl+Shift+Down")
    assert hand.saved("a.png")[2] == ("dog", (63, 48, 95, 73))
    steps = hand.state.edits.history.count()
    for _ in range(5):
        QTest.keyPress(hand.canvas, Qt.Key.Key_Up, SHIFT)
    QTest.keyRelease(hand.canvas, Qt.Key.Key_Up, SHIFT)
    assert (hand.saved("a.png")[2][1], hand.state.edits.history.count()) == ((63, 43, 95, 68), steps + 1)


def test_a_hidden_class_is_neither_drawn_nor_touched(hand):
    color = class_colors(hand.state)["cat"]
    assert hand.color_at(10, 30).name() == color
    table = hand.view.classes.table
    hand.user.click(table.viewport(), table.visualRect(table.cells.index(0, 0)).topLeft() + QPoint(9, 10))
    hand.user.settle()
    assert hand.color_at(10, 30).name() != color and "1 hidden" in hand.view.boxes.total.text()
    hand.press("Ctrl+A", "D", "Shift+H")
    assert hand.saved("a.png") == [CAT] and hand.color_at(10, 30).name() == color


def test_the_list_selects_a_box_and_leaves_the_keys_with_the_picture(hand):
    table = hand.view.boxes.table
    hand.user.click(table.viewport(), table.visualRect(table.cells.index(1, 0)).center())
    hand.press("Shift+Right")
    assert hand.saved("a.png") == [CAT, ("dog", (81, 20, 141, 90))]
    hand.click(30, 30)
    assert [index.row() for index in table.selectionModel().selectedRows()] == [0]


def test_the_context_menu_acts_on_the_box_under_the_mouse(hand):
    hand.click(110, 50, button=Qt.MouseButton.RightButton)
    menu = hand.view.findChild(QMenu)
    delete = next(row for row in menu.actions() if row.text().startswith("Delete"))
    hand.user.click(menu, menu.actionGeometry(delete).center())
    assert hand.saved("a.png") == [CAT]


def test_brightness_changes_the_screen_only(hand):
    before = hand.color_at(30, 100)
    hand.press("Ctrl+Up", "Ctrl+Up")
    assert hand.color_at(30, 100).lightness() > before.lightness()
    hand.press("Shift+B")
    assert hand.color_at(30, 100) == before and not hand.state.edits.history.canUndo()


def test_findings_are_decided_in_place(audited):
    audited.press("F", "A", "]", "Ctrl+A", "A", "]")
    audited.click(140, 25)
    audited.drag((140, 25), (140, 45))
    audited.press("A")
    assert audited.saved() == PETS_CORRECTED
    audited.press("Ctrl+Z", "Ctrl+Z")
    assert audited.saved("b.png") == PETS["b.png"]
    audited.press("Esc", "J", "K")
    assert [hint.title for hint in audited.session.hints] == ["Spurious"]


def test_an_offered_box_is_a_label_only_once_accepted_and_never_twice(hand):
    request = EditRequest("Evaluate", 2, offer=("cat", (1, 1, 20, 20)))
    for key, boxes in (("K", 1), ("A", 2), ("A", 2)):
        hand.state.editing_requested.emit(request)
        hand.press(key)
        assert len(hand.saved("c.png")) == boxes


def test_boxes_can_be_edited_without_their_picture(user, tmp_path):
    hand = Hand(user, write_coco(tmp_path))
    (tmp_path / "a.png").unlink()
    hand.press("]", "[")
    hand.drag((30, 30), (35, 40))
    assert "no such picture" in hand.canvas.message and hand.session.rows[0].box == pytest.approx(
        (15, 20, 65, 60), abs=0.3
    )
