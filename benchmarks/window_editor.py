"""The editor's part of `benchmarks.window`: real mouse and key events, each timed to its finished paint."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Pillow

from ada_gui.core.dataset import Annotations, Dataset, Image

SIDE, BOXES, CLASSES = 10_000, 2_000, 10


def crowded(data: Path, folder: Path) -> Dataset:
    """One aerial photo repeated over 10,000 × 10,000, and the photo itself, with 2,000 random boxes each."""
    source = min((data / "field/aerial-cars/images").iterdir())
    with Pillow.open(source) as photo:
        pixels = np.asarray(photo.convert("RGB"))
    height, width = pixels.shape[:2]
    tiled = np.tile(pixels, (-(-SIDE // height), -(-SIDE // width), 1))[:SIDE, :SIDE]
    Pillow.fromarray(tiled).save(folder / "large.jpg")
    images = [
        Image(0, "large.jpg", str(folder / "large.jpg"), SIDE, SIDE),
        Image(1, source.name, str(source), width, height),
    ]
    rng, owners = np.random.default_rng(0), np.repeat([0, 1], BOXES)
    corners = rng.uniform(0, 0.98, (len(owners), 2))
    shares = np.hstack([corners, corners + rng.uniform(0.008, 0.02, corners.shape)])
    boxes = shares * np.array([[SIDE] * 4, [width, height] * 2])[owners]
    annotations = Annotations.of(owners, rng.integers(CLASSES, size=len(owners)), boxes.round())
    classes = tuple(f"class {label}" for label in range(CLASSES))
    return Dataset(folder, "coco", images, classes, tuple(range(1, CLASSES + 1)), annotations)


def editing(bench: Any, data: Path, folder: Path) -> None:
    from PySide6.QtCore import QPoint, QPointF, Qt
    from PySide6.QtTest import QTest

    from ada_gui.gui.editor.workspace import EditorWorkspace

    def time(name: str, act: Callable[[int], object]) -> None:
        bench.time(f"Editor: {name}", act, lambda: True, rest=False)

    def at(turn: int) -> QPoint:
        x1, y1, x2, y2 = view.session.rows[turn].box
        return canvas.to_screen().map(QPointF(x1 + x2, y1 + y2) / 2).toPoint()

    def drag(name: str, button: Qt.MouseButton) -> None:
        QTest.mousePress(canvas, button, pos=(start := at(0)))
        time(name, lambda turn: QTest.mouseMove(canvas, start + QPoint(12 + turn, turn)))
        QTest.mouseRelease(canvas, button, pos=start + QPoint(40, 28))

    def press(*keys: str) -> None:
        for key in keys:
            QTest.keySequence(canvas, key)

    bench.state.set_dataset(crowded(data, folder))
    bench.window.activateWindow()
    with bench.stalls("opening 100 megapixels in the editor"):
        bench.window.show_workspace("Editor")
    view: Any = bench.window.workspace(EditorWorkspace).view
    canvas, left = view.canvas, Qt.MouseButton.LeftButton
    time("hover", lambda turn: QTest.mouseMove(canvas, at(turn)))
    time("select", lambda turn: QTest.mouseClick(canvas, left, pos=at(turn)))
    drag("drag a box", left)
    time("move a box, saved", lambda _: press("Shift+Right"))
    time("undo", lambda _: press("Ctrl+Z"))
    time("brightness", lambda turn: press("Ctrl+Up" if turn % 4 < 2 else "Ctrl+Down"))
    press("Shift+B", "Ctrl+A")
    drag("drag all 2,000", left)
    time("move all 2,000, saved", lambda turn: press("Shift+Right" if turn % 2 else "Shift+Left"))
    press("Esc")
    drag("pan", Qt.MouseButton.MiddleButton)
    canvas.fit()
    _pan_in_a_graphics_view(bench, canvas)
    with bench.stalls("zooming in to single pixels"):
        canvas.zoom(20)
    assert canvas.picture.scale == 1
    canvas.fit()
    time("zoom", lambda turn: canvas.zoom(1.15))
    time("next picture", lambda turn: press("[" if turn % 2 else "]"))


def _pan_in_a_graphics_view(bench: Any, canvas: Any) -> None:
    """The peer: Qt's own scene, with the same preview and boxes, 2 px wide but with no rim and no names."""
    from PySide6.QtGui import QColor, QPainter, QPen, QPixmap
    from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

    from ada_gui.gui.widgets.overlays import rectangle
    from ada_gui.gui.widgets.pyramid import to_qimage

    scene = QGraphicsScene()
    picture = scene.addPixmap(QPixmap.fromImage(to_qimage(canvas.picture.levels[0])))
    picture.setScale(1 / canvas.picture.scale)
    for overlay in canvas.overlays:
        pen = QPen(QColor(overlay.color), 2)
        pen.setCosmetic(True)
        scene.addRect(rectangle(overlay.box), pen)
    peer = QGraphicsView(scene)
    peer.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    peer.resize(canvas.size())
    peer.show()
    peer.fitInView(scene.sceneRect())
    bench.time(
        "Peer: QGraphicsView redraws the same", lambda _: peer.viewport().update(), lambda: True, rest=False
    )
    peer.close()
    bench.window.activateWindow()
    bench.settle()
