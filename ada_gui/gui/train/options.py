"""The form that says how to train."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QScrollArea

from ada_gui.core.dataset import Dataset
from ada_gui.core.seeded import DEFAULT_HOLDOUT
from ada_gui.gui.inspect.game_panel import loss_choice
from ada_gui.gui.widgets.fields import ClassChecklist, check_box, decimal, whole_number
from ada_gui.gui.widgets.layout import align_forms, choice, column, form, panel
from ada_gui.gui.widgets.recipe_form import RecipeForm
from ada_gui.gui.widgets.text import Label, tooltip
from ada_gui.workflows.examples import AUGMENTATIONS
from ada_gui.workflows.holdout import is_all_for_training
from ada_gui.workflows.train import TrainOptions

METHODS = (
    ("ADA, the game", "ada"),
    ("Structured SVM", "ssvm"),
    ("Softmax", "softmax"),
    ("SVM per class", "svm"),
)
HOLDOUTS = (("Automatic", None), ("None", 0.0), ("10%", 0.1), ("20%", 0.2), ("30%", 0.3), ("50%", 0.5))


def augmentation_name(name: str) -> str:
    if name.startswith("top"):
        return f"Top {name[3:]} by proposal score"
    return f"Proposals with IoU > 0.{name[1:]}" if name.startswith("t") else name.capitalize()


class OptionsForm(QScrollArea):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        usual = TrainOptions()
        self.classes, self.recipe, self.loss = ClassChecklist(), RecipeForm(), loss_choice()
        self.classes.setMinimumHeight(110)
        self.classes.setToolTip(tooltip("The counts leave out difficult, crowd and empty boxes."))
        self.method = choice(
            METHODS, tip="ADA learns against the adversary. The others are the paper's baselines."
        )
        self.augmentation = choice(
            [(augmentation_name(name), name) for name in AUGMENTATIONS],
            tip="More boxes to treat as annotations. It is meant for the baselines: ADA's adversary "
            "finds its own.",
        )
        self.holdout = choice(
            HOLDOUTS,
            tip="Images left unseen, to evaluate on. Automatic uses the dataset's own splits, or else a "
            "fifth.",
        )
        self.passes = whole_number(usual.passes, 1, 1000, "How often θ goes through the training images")
        self.l2 = decimal(usual.l2, 1e-6, 100, "The penalty on the size of θ", usual.l2 / 2, 6)
        self.effort = decimal(
            usual.effort, 0.01, 100, "A factor on how long the fast recipe's lift is fitted", 0.25
        )
        self.seed = whole_number(
            usual.seed, 0, 2**31 - 2, "The same seed holds out and visits the same images."
        )
        self.head_start = check_box(
            "Start from the starter model",
            usual.head_start,
            "Quicker, and better on a small dataset. Not used if the starter saw any of these pictures.",
        )
        self.more = QCheckBox("More options")
        rare = form(
            ("Effort", self.effort),
            ("Passes", self.passes),
            ("L2", self.l2),
            ("Seed", self.seed),
        )
        learning = form(
            ("Method", self.method),
            ("Loss", self.loss),
            ("Augmentation", self.augmentation),
            ("Held out", self.holdout),
        )
        rare_panel = panel(column(rare, self.head_start))
        rare_panel.hide()
        align_forms(learning, self.recipe.rows, rare)
        page = column(
            (self.classes, 1),
            Label("Learning", "section"),
            learning,
            Label("Features", "section"),
            self.recipe,
            self.more,
            rare_panel,
            gap=10,
        )
        page.setContentsMargins(0, 0, 4, 0)
        self.setWidget(content := panel(page))
        for widget in (content, self.viewport()):
            widget.setAutoFillBackground(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.more.toggled.connect(rare_panel.setVisible)
        self.classes.changed.connect(self.changed)
        self.recipe.changed.connect(self.changed)
        self.recipe.changed.connect(self._follow_recipe)

    def _follow_recipe(self) -> None:
        for field in (self.effort, self.head_start):
            field.setEnabled(self.recipe.name.currentData() == "fast")

    def set_dataset(self, dataset: Dataset) -> None:
        # Automatic would leave nothing for Evaluate, which is the next step here.
        self.holdout.setCurrentIndex(
            self.holdout.findData(DEFAULT_HOLDOUT) if is_all_for_training(dataset) else 0
        )
        self.classes.list_classes(dataset)
        self.classes.tick(True)

    def lack(self) -> str:
        """Why training cannot start, if it cannot."""
        if not self.classes.list.count():
            return "This dataset has no boxes to learn from. Open a labelled one."
        return self.recipe.lack() if self.classes.chosen() else "Tick at least one class."

    def options(self) -> TrainOptions:
        return TrainOptions(
            classes=self.classes.chosen(),
            method=self.method.currentData(),
            recipe=self.recipe.recipe(),
            loss=self.loss.currentData(),
            augmentation=self.augmentation.currentData(),
            l2=self.l2.value(),
            passes=self.passes.value(),
            seed=self.seed.value(),
            holdout=self.holdout.currentData(),
            effort=self.effort.value(),
            head_start=self.head_start.isChecked(),
        )
