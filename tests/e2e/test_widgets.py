import numpy as np
import pytest
from PIL import Image as Pillow
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip

from ada_gui.core.dataset import Image
from ada_gui.gui import theme
from ada_gui.gui.widgets.layout import panel, row
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.gui.widgets.picture import PictureView
from ada_gui.gui.widgets.plots import LazyPlot, Plot
from ada_gui.gui.widgets.text import ElidedLabel
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView


@pytest.fixture
def red(tmp_path):
    Pillow.fromarray(np.full((100, 200, 3), (255, 0, 0), np.uint8)).save(tmp_path / "red.png")
    return Image(1, "red.png", str(tmp_path / "red.png"), 200, 100)


def shown(user, widget):
    user.window.stack.addWidget(widget)
    user.window.stack.setCurrentWidget(widget)
    widget.setFocus()
    user.settle()
    return widget


def spot(view, x, y):
    return view.to_screen().map(QPointF(x, y)).toPoint()


@pytest.fixture
def picture(user, red):
    view = PictureView(user.window.state)
    view.show_image(red)
    return shown(user, view)


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ((80, 60), (100, 70), (20, 20, 100, 70)),
        ((50, 40), (60, 45), (30, 25, 90, 65)),
        ((50, 40), (199, 40), (140, 20, 200, 60)),
        ((80, 40), (10, 40), (10, 20, 20, 60)),
    ],
    ids=["corner", "whole", "stops at the frame", "past the other side"],
)
def test_dragging_edits_the_box(user, picture, start, end, expected):
    edits = []
    picture.box_edited.connect(edits.append)
    picture.set_editable(Overlay((20, 20, 80, 60), label="cat"))
    user.drag(picture, spot(picture, *start), spot(picture, *end))
    assert edits == [pytest.approx(expected, abs=0.5)]


def test_a_click_finds_the_smallest_box_and_zoom_keeps_its_point(user, picture):
    keys = []
    picture.clicked.connect(keys.append)
    picture.set_overlays([Overlay((40, 30, 60, 50), key="small"), Overlay((0, 0, 150, 90), key="large")])
    for point in ((50, 40), (100, 70), (180, 50)):
        user.click(picture, spot(picture, *point))
    assert keys == ["small", "large", None]
    before = spot(picture, 50, 40)
    picture.zoom(3, QPointF(before))
    assert (spot(picture, 50, 40) - before).manhattanLength() <= 3


def test_a_very_large_picture_is_sharp_close_up_and_smooth_from_afar(user, tmp_path):
    stripes = np.tile(np.array([0, 255], np.uint8), (300, 5000))
    Pillow.fromarray(stripes).save(tmp_path / "wide.png")
    view = PictureView(user.window.state)
    view.show_image(Image(1, "wide.png", str(tmp_path / "wide.png"), 10_000, 300))
    shown(user, view)

    def seen(*xs):
        user.settle()
        screen = view.grab().toImage()
        return [screen.pixelColor(spot(view, x + 0.5, 150)).red() for x in xs]

    assert view.picture.scale < 1 and seen(9000, 9001) == pytest.approx([128, 128], abs=12)
    view.zoom(100, QPointF(spot(view, 9000, 150)))
    assert seen(9000, 9001, 9002) == [0, 255, 0]
    view.fit()
    assert seen(1000, 5003) == pytest.approx([128, 128], abs=2)


@pytest.mark.parametrize("mode", ["list", "grid"])
def test_tiles_ask_only_for_what_is_on_screen(user, red, mode):
    asked = set()
    tiles = TileView(user.window.state, mode, multiple=True)
    tiles.set_tiles(800_000, lambda i: asked.add(i) or Tile(red, f"<b>{i}", crop=(10, 10, 90, 90), badge="1"))
    shown(user, tiles)
    user.press("End")
    user.qtbot.keyClick(tiles, Qt.Key.Key_Left, Qt.KeyboardModifier.ShiftModifier)
    user.settle()
    assert tiles.selected == {799_998, 799_999}
    assert len(asked) < 200
    cell = tiles.cell_rect(799_999)
    middle = (cell.center().x() if mode == "grid" else 37, cell.center().y())
    assert tiles.viewport().grab().toImage().pixelColor(*middle).name() == "#ff0000"


def test_plots_follow_the_theme(user):
    plot = shown(user, Plot("x", "y", legend=True))
    plot.curve([0, 1], [0, 1], color=theme.series(0), name="<b>")
    for name, colors in (("Dark", theme.DARK), ("Light", theme.LIGHT)):
        user.menu(name)
        assert plot.backgroundBrush().color().name() == colors.panel


def test_a_slip_of_the_mouse_moves_no_box(user, picture):
    edits, start = [], spot(picture, 50, 40)
    picture.box_edited.connect(edits.append)
    picture.set_editable(Overlay((20, 20, 80, 60)))
    user.drag(picture, start, start + QPoint(3, 2))
    assert (edits, picture.editable) == ([], (20, 20, 80, 60))
    user.drag(picture, start, start + QPoint(1, 1) * QApplication.startDragDistance())
    assert len(edits) == 1


def test_a_lazy_plot_is_built_and_drawn_only_once_it_is_shown(user):
    drawn = []
    lazy = LazyPlot(Plot, drawn.append)
    lazy.redraw()
    assert lazy.built is None and not drawn
    shown(user, lazy)
    user.qtbot.waitUntil(lambda: lazy.built is not None and lazy.built.isVisible())
    lazy.redraw()
    assert drawn == [lazy.built] * 2


def test_a_label_that_is_cut_has_its_whole_text_as_a_tooltip(user):
    label = ElidedLabel("word " * 400 + "end")
    shown(user, panel(row(label)))
    QApplication.sendEvent(label, QHelpEvent(QHelpEvent.Type.ToolTip, QPoint(), label.mapToGlobal(QPoint())))
    assert "word end" in QToolTip.text()
    QToolTip.hideText()
