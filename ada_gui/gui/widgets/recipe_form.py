"""The choice of features and proposals."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from ada_gui.core.recipe import DINOV2, FAST, PAPER, WHOLE_PATCHES, Recipe
from ada_gui.gui.widgets.fields import FileField, whole_number
from ada_gui.gui.widgets.layout import choice, form

BACKBONES = {
    "fast": (DINOV2, "vit_small_patch14_reg4_dinov2.lvd142m", "vit_base_patch14_dinov2.lvd142m"),
    "paper": (PAPER.backbone, "resnet50.a1_in1k", "resnet101", "alexnet"),
}
WEIGHT_FILES = "Weights (*.safetensors *.pth *.pt *.bin);;All files (*)"
PROPOSALS = (("Dense", "dense"), ("EdgeBoxes", "edgeboxes"), ("From a file", "file"))


def detail_choice() -> QComboBox:
    box = choice(
        [("Low: half the time", "low"), ("Normal", "normal"), ("High: twice the time", "high")],
        tip="How closely small objects are looked at. ADA chooses the scale from the sizes of the boxes.",
    )
    box.setCurrentIndex(box.findData(FAST.detail))
    return box


class RecipeForm(QWidget):
    """Shows only the fields that the chosen recipe reads."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.name = choice(
            [("Fast (DINOv2)", "fast"), ("Paper (VGG16, EdgeBoxes)", "paper")],
            tip="Fast is quicker and more accurate. Paper is the set-up of the ADA paper.",
        )
        self.backbone = choice(tip="The network that describes each picture. Any timm name can be typed.")
        self.backbone.setEditable(True)
        self.weights = FileField("From the hub", WEIGHT_FILES)
        self.detail = detail_choice()
        self.patches = whole_number(
            WHOLE_PATCHES, 50, 6400, "Each picture is seen whole, at about this many.", 100
        )
        self.proposals = choice(tip="Where the boxes that the players choose from come from")
        self.count = whole_number(PAPER.proposal_count, 1, 10_000, "How many proposals a picture gets", 50)
        self.proposal_file = FileField("COCO results", "COCO results (*.json)")
        self.edge_model = FileField("Gradient edges", "Structured forest (*.yml.gz *.yml);;All files (*)")
        self.pooling = choice(
            [("One shared map", "shared"), ("Warped crops (slow)", "crops")],
            tip="The paper runs the backbone on every crop. One shared map is many times faster.",
        )
        self.rows = form(
            ("Recipe", self.name),
            ("Detail", self.detail),
            ("Backbone", self.backbone),
            ("Weights", self.weights),
            ("Patches", self.patches),
            ("Pooling", self.pooling),
            ("Proposals", self.proposals),
            ("Per picture", self.count),
            ("Proposal file", self.proposal_file),
            ("Edge model", self.edge_model),
        )
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.setLayout(self.rows)
        self.name.currentIndexChanged.connect(self._start_from_recipe)
        for signal in (
            self.backbone.currentTextChanged,
            self.detail.currentIndexChanged,
            self.patches.valueChanged,
            self.proposals.currentIndexChanged,
            self.count.valueChanged,
            self.pooling.currentIndexChanged,
            *(field.changed for field in (self.weights, self.proposal_file, self.edge_model)),
        ):
            signal.connect(self._refresh)
        self._start_from_recipe()

    def recipe(self) -> Recipe:
        """Not yet pinned to its weights: `with_digest` reads their file, which is a job's work."""
        fast, proposals = self.name.currentData() == "fast", self.proposals.currentData()
        usual = FAST if fast else PAPER
        return replace(
            usual,
            backbone=self.backbone.currentText().strip().removeprefix("timm/") or usual.backbone,
            weights=self.weights.path,
            detail=self.detail.currentData() if proposals == "dense" else usual.detail,
            patches=None if proposals == "dense" else self.patches.value(),
            pooling=usual.pooling if fast else self.pooling.currentData(),
            proposals=proposals,
            proposal_count=usual.proposal_count if proposals == "dense" else self.count.value(),
            proposal_file=self.proposal_file.path if proposals == "file" else None,
            edge_model=self.edge_model.path if proposals == "edgeboxes" else None,
        )

    def lack(self) -> str:
        """What must still be filled in, if anything."""
        waiting = self.proposals.currentData() == "file" and not self.proposal_file.path
        return "Choose the file of proposals." if waiting else ""

    def _start_from_recipe(self) -> None:
        name = self.name.currentData()
        self.blockSignals(True)
        self.backbone.clear()
        self.backbone.addItems(BACKBONES[name])
        self.proposals.clear()
        for text, value in PROPOSALS[name == "paper" :]:
            self.proposals.addItem(text, value)
        self.weights.set_path(None)
        self.blockSignals(False)
        self._refresh()

    def _refresh(self) -> None:
        fast, proposals = self.name.currentData() == "fast", self.proposals.currentData()
        for field, shown in (
            (self.detail, proposals == "dense"),
            (self.patches, proposals != "dense"),
            (self.pooling, not fast),
            (self.count, proposals != "dense"),
            (self.proposal_file, proposals == "file"),
            (self.edge_model, proposals == "edgeboxes"),
        ):
            self.rows.setRowVisible(field, shown)
        if (line := self.backbone.lineEdit()) and not self.backbone.hasFocus():
            line.setCursorPosition(0)
        self.changed.emit()
