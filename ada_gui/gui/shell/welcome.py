"""The first screen: how to get a dataset in."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QLabel, QWidget

from ada_gui.core.resources import resource
from ada_gui.gui.shell.files import Files
from ada_gui.gui.shell.recent import recent_datasets
from ada_gui.gui.widgets.layout import button, card, column, panel, row
from ada_gui.gui.widgets.text import ElidedLabel, Label

PITCH = "Find, fix and understand bounding-box labels, by playing each box against an adversarial annotator."
FORMATS = "Pascal VOC, COCO, YOLO, CVAT, LabelMe, CSV, or just photos. The format is recognised for you."


class Welcome(QWidget):
    def __init__(self, files: Files) -> None:
        super().__init__()
        self._files = files
        logo = QLabel()
        logo.setPixmap(QIcon(str(resource("icons/ada.svg"))).pixmap(72, 72))
        self.sample = button("Open the Sample", files.open_sample, "primary")
        own = card(
            Label(FORMATS, "muted", wrap=True),
            None,
            row(button("Open Folder…", files.choose_folder), button("Open File…", files.choose_file), None),
            title="Your own data",
            margin=18,
        )
        sample = card(
            Label(
                "A small synthetic dataset, with a few errors planted for you to find.", "muted", wrap=True
            ),
            None,
            row(self.sample, None),
            title="New here?",
            margin=18,
        )
        self._recent = card(title="Recent", margin=18)
        self._recent_rows = QWidget()
        drop = Label("You can also drop a dataset or a model anywhere on this window.", "muted")
        drop.setAlignment(Qt.AlignmentFlag.AlignCenter)
        heading = row(
            logo, (column(Label("ADA", "title"), Label(PITCH, "muted", wrap=True), gap=2), 1), gap=18
        )
        page = panel(column(heading, row((own, 1), (sample, 1), gap=14), self._recent, drop, gap=18))
        page.setMaximumWidth(720)
        self.setLayout(column(None, row(None, (page, 100), None), None, margin=24))

    def showEvent(self, event: QShowEvent) -> None:
        recent = recent_datasets()[:5]
        lines = [
            row(
                button(path.name[:40], partial(self._files.open, path, images), "link"),
                (ElidedLabel(str(path.parent), "muted"), 1),
            )
            for path, images in recent
        ]
        self._recent_rows.hide()
        self._recent_rows.deleteLater()
        self._recent_rows = panel(column(*lines, gap=2))
        if layout := self._recent.layout():
            layout.addWidget(self._recent_rows)
        self._recent.setVisible(bool(recent))
