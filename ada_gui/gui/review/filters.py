"""Which items are listed: by kind, class, state and score, or a bar of the overview."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from ada_gui.core.arrays import Indices
from ada_gui.gui.widgets.layout import button, choice, row
from ada_gui.gui.widgets.text import Label, literal, tooltip
from ada_gui.labels.findings import DEFAULT_THRESHOLD, KIND_NAMES
from ada_gui.workflows.review import Filter, Queue

EVERY_BOX = "every box"
_STATES = (
    ("Any state", None),
    ("To do", "open"),
    ("Skipped", "skipped"),
    ("Kept", "kept"),
    ("Corrected", "corrected"),
)


class FilterBar(QWidget):
    changed = Signal()
    let_go = Signal()
    """A list has closed or the slider was released, so the keys can go back to the items."""

    def __init__(self) -> None:
        super().__init__()
        self._queue: Queue | None = None
        self._keys: Indices | None = None
        self._pattern: int | None = None
        self.kind, self.label = choice(tip="The kind of finding."), choice(tip="The class as it is labelled.")
        self.state = choice(_STATES, tip="What has been decided.")
        for box, name, letters in (
            (self.kind, "Kind", 17),
            (self.label, "Class", 12),
            (self.state, "State", 8),
        ):
            box.setAccessibleName(name)
            box.setMinimumContentsLength(letters)
            box.activated.connect(self._change)
            box.view().installEventFilter(self)
        self.score = QSlider(Qt.Orientation.Horizontal)
        self.score.setAccessibleName("Minimum score")
        self.score.setRange(0, 100)
        self.score.setValue(round(100 * DEFAULT_THRESHOLD))
        self.score.setFixedWidth(130)
        self.score.setToolTip(
            tooltip("Flag the findings that score at least this. Plain faults are always listed.")
        )
        self.score.valueChanged.connect(self._change)
        self.score.sliderReleased.connect(self.let_go)
        self._score_text = Label("", "muted")
        self.scope = button("", lambda: self.show_only(None), "link", tip="Back to the flagged items.")
        self.setLayout(row(self.kind, self.label, self.state, self._score_text, self.score, self.scope))

    @property
    def filter(self) -> Filter:
        kind = self.kind.currentData()
        return Filter(
            None if kind == EVERY_BOX else kind,
            self.label.currentData(),
            self.state.currentData(),
            self.score.value() / 100,
            kind == EVERY_BOX,
            self._keys,
            self._pattern,
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Hide:
            self.let_go.emit()
        return False

    def set_queue(self, queue: Queue | None, threshold: float) -> None:
        self._queue = queue
        self.list_classes()
        with QSignalBlocker(self.score):
            self.score.setValue(round(100 * threshold))
        self.show_only(None)

    def list_classes(self) -> None:
        queue, chosen = self._queue, self.label.currentData()
        self.label.clear()
        self.label.addItem("All classes", None)
        present = queue.count("label", queue.select(Filter(every_box=True))) if queue is not None else {}
        for name in sorted(present, key=str.casefold):
            self.label.addItem(name, name)
        self.label.setCurrentIndex(max(self.label.findData(chosen), 0))

    def show_only(self, keys: Indices | None, name: str = "", pattern: int | None = None) -> None:
        """Clear the filters, and list these boxes, or a pattern's members, or else all that is flagged."""
        self._keys, self._pattern = keys, pattern
        self.scope.setText(
            f"{literal(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 240))}  ×"
        )
        self.scope.setVisible(self.filter.scoped)
        for box in (self.kind, self.label, self.state):
            box.setCurrentIndex(0)
        self._change()

    def show_every_box(self) -> None:
        self.show_only(None)
        self.choose(self.kind, EVERY_BOX)

    def choose(self, box: QComboBox, value: object) -> None:
        box.setCurrentIndex(max(box.findData(value), 0))
        self._change()

    def _change(self) -> None:
        wanted, queue = self.filter, self._queue
        self._score_text.setText(f"Min. score {wanted.threshold:.2f}")
        for part in (self._score_text, self.score):
            part.setVisible(queue is not None and len(queue.findings) > 0)
        self.count_kinds()
        self.changed.emit()

    def count_kinds(self) -> None:
        wanted, queue, chosen = self.filter, self._queue, self.kind.currentData()
        if queue is None:
            return
        listed = queue.select(replace(wanted, kind=None, every_box=False))
        flagged = listed[queue.flagged(wanted.threshold)[listed] | ~queue.is_open(listed)]
        counts = queue.count("kind", flagged)
        self.kind.clear()
        everything = "All flagged" if queue.findings.title else "Plain faults"
        if not queue.findings.title and not queue.flagged(wanted.threshold)[listed].all():
            everything = "Faults and edits"
        self.kind.addItem(f"{'All kinds' if wanted.scoped else everything} ({len(listed):,})", None)
        for kind, name in KIND_NAMES.items():
            if kind in counts or kind == chosen:
                self.kind.addItem(f"{name} ({counts.get(kind, 0):,})", kind)
        if not wanted.scoped:
            self.kind.addItem("Every box", EVERY_BOX)
        self.kind.setCurrentIndex(max(self.kind.findData(chosen), 0))
