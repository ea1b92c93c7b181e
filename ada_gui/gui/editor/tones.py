"""Brightness and contrast. They change what is on screen, and never a file or the features."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QSlider, QWidget

from ada_gui.gui.widgets.layout import button
from ada_gui.gui.widgets.text import Label, tooltip

STEPS = 20
MOST_FACTOR = 4


def tone_table(brightness: int, contrast: int) -> NDArray[np.uint8] | None:
    """Brightness is a gamma, which lifts shadows without burning out the rest. None changes nothing."""
    if not brightness and not contrast:
        return None
    values = np.linspace(0, 1, 256) ** (MOST_FACTOR ** (-brightness / STEPS))
    values = (values - 0.5) * MOST_FACTOR ** (contrast / STEPS) + 0.5
    return (255 * values.clip(0, 1)).round().astype(np.uint8)


class ToneSliders(QWidget):
    changed = Signal(object)
    """The `tone_table`."""

    def __init__(self) -> None:
        super().__init__()
        self.brightness, self.contrast = (
            QSlider(Qt.Orientation.Horizontal),
            QSlider(Qt.Orientation.Horizontal),
        )
        self.restore = button("Reset", self.reset, "link", tip="Show the picture as it is (Shift+B)")
        self.restore.setEnabled(False)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for line, (name, keys, slider) in enumerate(
            (
                ("Brightness", "Ctrl+Up and Down", self.brightness),
                ("Contrast", "Ctrl+Right and Left", self.contrast),
            )
        ):
            slider.setRange(-STEPS, STEPS)
            slider.setPageStep(4)
            slider.setAccessibleName(name)
            slider.setToolTip(tooltip(f"On screen only ({keys})"))
            slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            slider.valueChanged.connect(self._announce)
            grid.addWidget(Label(name, "muted"), line, 0)
            grid.addWidget(slider, line, 1)
        grid.addWidget(self.restore, 0, 2, 2, 1)

    def adjust(self, brightness: int = 0, contrast: int = 0) -> None:
        self.brightness.setValue(self.brightness.value() + brightness)
        self.contrast.setValue(self.contrast.value() + contrast)

    def reset(self) -> None:
        self.adjust(-self.brightness.value(), -self.contrast.value())

    def _announce(self) -> None:
        table = tone_table(self.brightness.value(), self.contrast.value())
        self.restore.setEnabled(table is not None)
        self.changed.emit(table)
