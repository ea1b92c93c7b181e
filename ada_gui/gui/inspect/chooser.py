"""Which annotation's game is played, as which class, and what the user should know about that."""

from PySide6.QtWidgets import QWidget

from ada_gui.gui.inspect.session import InspectSession
from ada_gui.gui.widgets.empty import Banner
from ada_gui.gui.widgets.layout import choice, column, row
from ada_gui.gui.widgets.text import ElidedLabel, Label

TEST_TIME = -1


class Chooser(QWidget):
    def __init__(self, session: InspectSession) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self.name = ElidedLabel("", "heading")
        self.annotations = choice(
            tip="The annotation y* whose game is shown; you can also click a box in the picture. At test "
            "time "
            "there is no annotation, and the game is over the whole picture."
        )
        self.annotations.setMinimumContentsLength(14)
        self.classes = choice(tip="The model's class whose look the adversary must keep")
        self.banner = Banner()
        self.setLayout(
            column(
                row((self.name, 1), self.annotations, Label("as", "muted"), self.classes), self.banner, gap=6
            )
        )
        self.annotations.activated.connect(lambda: self.pick(self.annotations.currentData()))
        self.classes.activated.connect(
            lambda: session.choose(play_as=self.classes.currentText(), test_time=session.test_time)
        )
        session.opened.connect(self._list_annotations)
        session.changed.connect(self._describe)

    def pick(self, annotation: int) -> None:
        selection = self._state.selection
        assert selection is not None
        if annotation in (TEST_TIME, selection.annotation):
            self._session.choose(play_as=None, test_time=annotation == TEST_TIME)
        else:
            self._state.select(selection.image, annotation)

    def step(self, step: int) -> None:
        if self.annotations.count():
            self.pick(
                self.annotations.itemData((self.annotations.currentIndex() + step) % self.annotations.count())
            )

    def _list_annotations(self) -> None:
        dataset, selection, model = self._state.dataset, self._state.selection, self._state.model
        self.annotations.clear()
        names = list(model.classes) if model else []
        if names != [self.classes.itemText(place) for place in range(self.classes.count())]:
            self.classes.clear()
            self.classes.addItems(names)
        self.name.setText(self._session.image.short_name if self._session.image else "")
        if dataset is None or selection is None:
            return
        rows, annotations = dataset.rows_of(selection.image).tolist(), dataset.annotations
        for place, annotation in enumerate(rows, 1):
            flag = " (difficult)" if annotations.difficult[annotation] else ""
            flag = " (crowd)" if annotations.crowd[annotation] else flag
            name = dataset.classes[annotations.label[annotation]]
            self.annotations.addItem(f"{place}/{len(rows)}  {name}{flag}", annotation)
        self.annotations.addItem("Test time", TEST_TIME)
        current = self._session.annotation
        self.annotations.setCurrentIndex(len(rows) if current is None else rows.index(current))

    def _describe(self) -> None:
        subject, starter = self._session.subject, self._state.model_origin == "starter"
        if subject is None:
            self.banner.say("")
            return
        self.classes.setCurrentIndex(self.classes.findText(subject.played_as))
        words = ""
        if subject.unknown_class is not None:
            closest = "" if self._session.play_as else ", the closest class that it has"
            words = (
                f"{'The starter' if starter else 'This'} model does not know “{subject.unknown_class}”, "
                f"so this is the game of “{subject.played_as}”{closest}."
            )
        elif starter:
            words = "This is the starter model, trained on Pascal VOC."
        train = ("Train a Model", lambda: self._state.workspace_requested.emit("Train"))
        self.banner.say(words, train, calm=subject.unknown_class is None)
