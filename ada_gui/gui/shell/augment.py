"""Writing the adversary's boxes as labels for another trainer."""

from PySide6.QtWidgets import QWidget

from ada_gui.gui.shell.exports import ExportDialog, Writer
from ada_gui.gui.state import State
from ada_gui.gui.widgets.fields import decimal, whole_number
from ada_gui.gui.widgets.layout import choice
from ada_gui.workflows.augment import AugmentOptions, augment

WORDS = (
    "Write a copy of the dataset whose training boxes are drawn from the adversary, to train another "
    "detector on. Validation and test images keep their boxes."
)


class AugmentDialog(ExportDialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        usual = AugmentOptions()
        model = choice([("Train one on this dataset", None)], tip="The model whose adversary draws the boxes")
        if state.model is not None:
            model.addItem(state.model_name, state.model)
            model.setCurrentIndex(int(state.model_origin != "starter"))
        mode = choice(
            [("One drawn box for each annotation", "samples"), ("All its boxes, with weights", "weighted")]
        )
        copies = whole_number(usual.copies, 1, 100, "Independent samples, each in a numbered folder")
        overlap = decimal(usual.min_iou, 0, 1, "The least that a box may overlap its annotation", 0.05)
        keep = decimal(usual.keep, 0, 1, "The weight that stays on the annotation as it was drawn", 0.1)
        seed = whole_number(usual.seed, 0, 2**31 - 2, "The same seed draws the same boxes.")
        super().__init__(
            state,
            parent,
            "Augment",
            WORDS,
            ("Model", model),
            ("Write", mode),
            ("Copies", copies),
            ("Minimum IoU", overlap),
            ("Kept as drawn", keep),
            ("Seed", seed),
        )
        self.model, self.mode, self.copies = model, mode, copies
        self.overlap, self.keep, self.seed = overlap, keep, seed
        if state.dataset is not None:
            self.format.setCurrentIndex(max(self.format.findData(state.dataset.format), 0))
        mode.currentIndexChanged.connect(self._follow_mode)
        mode.setCurrentIndex(mode.findData(usual.mode))

    def writer(self) -> Writer:
        model = self.model.currentData()
        options = AugmentOptions(
            mode=self.mode.currentData(),
            format=self.format.currentData(),
            copies=self.copies.value(),
            min_iou=self.overlap.value(),
            keep=self.keep.value(),
            seed=self.seed.value(),
        )
        return lambda dataset, out, progress: augment(dataset, out, options, model=model, progress=progress)

    def _follow_mode(self) -> None:
        """Weighted boxes are written once, and only COCO can hold them."""
        weighted = self.mode.currentData() == "weighted"
        if weighted:
            self.format.setCurrentIndex(self.format.findData("coco"))
            self.copies.setValue(1)
        for field in (self.format, self.copies):
            field.setEnabled(not weighted)
