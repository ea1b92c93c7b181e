"""The pictures of the next few items, decoded ahead so that a key press never waits for one."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from ada_gui.core.dataset import Image
from ada_gui.gui.jobs import Failure
from ada_gui.gui.state import State
from ada_gui.gui.widgets.decoding import full_picture


class Pictures(QObject):
    arrived = Signal(object)
    """An `Image` that is now in `ready`."""

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self.ready: dict[Image, QImage | str] = {}
        """The pixels, or the reason why there are none."""
        self._wanted: Sequence[Image] = ()
        self._lane = state.lane()
        self._lane.changed.connect(self._fetch)
        state.dataset_changed.connect(lambda: self.want(()))

    def want(self, images: Sequence[Image]) -> None:
        """Most urgent first. All others are let go."""
        self._wanted = images
        self.ready = {image: self.ready[image] for image in images if image in self.ready}
        self._fetch()

    def _fetch(self) -> None:
        image = next((image for image in self._wanted if image not in self.ready), None)
        if image is None or self._lane.busy:
            return

        def keep(result: QImage | Failure) -> None:
            if image in self._wanted:
                self.ready[image] = result.message if isinstance(result, Failure) else result
                self.arrived.emit(image)

        self._lane.start("", lambda _: full_picture(image), keep, on_error=keep)
