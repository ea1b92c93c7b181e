"""The paper's Figures 2 and 4, drawn for the annotation being inspected."""

import numpy as np
from PySide6.QtWidgets import QWidget

from ada_gui.core.arrays import Boxes, Vector
from ada_gui.core.boxes import as_box, clip, shift_sides
from ada_gui.gui.inspect.crops import Crop, Crops
from ada_gui.gui.inspect.marks import percent, strategy_marks
from ada_gui.gui.inspect.session import InspectSession
from ada_gui.gui.theme import ADVERSARY, SUGGESTION
from ada_gui.gui.widgets.layout import card, column
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.gui.widgets.pyramid import Pyramid
from ada_gui.gui.widgets.text import Label
from ada_gui.workflows.inspect.game import support
from ada_gui.workflows.inspect.variations import JITTER_SPREAD, TOP, jittered, top_by_iou, top_by_score

NEEDS_ANNOTATION = "This figure compares boxes with an annotation, and this game has none."


def adversary_crops(boxes: Boxes, weights: Vector) -> list[Crop]:
    return [Crop(as_box(boxes[i]), percent(weights[i]), key=int(i)) for i in support(weights)]


class Distributions(QWidget):
    """Figure 2: the single annotation, random jitter, and the adversary."""

    WORDS = (
        "Three answers to “where is the object?”. Jitter moves each side at random, by about "
        f"{JITTER_SPREAD:.0%} of the box. The adversary moves only as far as the box still looks like the "
        "class."
    )

    def __init__(self) -> None:
        super().__init__()
        self.gallery = Crops()
        self.words = Label(self.WORDS, "muted", wrap=True)
        self.setLayout(column(card((self.gallery, 1), self.words)))

    def draw(self, session: InspectSession, picture: Pyramid | None) -> None:
        game, image, crops = session.game, session.image, []
        self.words.setText(NEEDS_ANNOTATION if game and not game.board.annotated else self.WORDS)
        if game and image and game.board.annotated:
            boxes, (weights, smoothed) = game.board.boxes, session.pictured_adversary()
            annotation = as_box(boxes[0])
            random = jittered(annotation, image.width, image.height)
            drawn = np.concatenate([boxes[:1], random, boxes[support(weights)]])
            hull = np.r_[drawn[:, :2].min(axis=0), drawn[:, 2:].max(axis=0)]
            region = as_box(clip(shift_sides(hull, np.array([-1, -1, 1, 1]) / 8), image.width, image.height))
            crops = [
                Crop(region, "The single annotation", [Overlay(annotation)]),
                Crop(region, "Random jitter", [Overlay(as_box(box), SUGGESTION, width=1) for box in random]),
                Crop(
                    region,
                    "The adversary, smoothed" if smoothed else "The adversary",
                    strategy_marks(boxes, weights, ADVERSARY),
                ),
            ]
        self.gallery.show_crops(picture, crops)


class TopFive(QWidget):
    """Figure 4: the adversary's heaviest boxes, beside the best proposals by score and by IoU."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = [Crops(TOP) for _ in range(3)]
        self.titles = [
            Label(title, "section", tip=tip)
            for title, tip in (
                ("", "Fewer than five are shown when the adversary plays fewer."),
                ("By proposal score", "The most object-like proposals, wherever they are in the picture."),
                ("By IoU with the annotation", "The proposals that overlap the annotation most."),
            )
        ]
        sections = [
            (column(title, (row, 1), gap=6), 1) for title, row in zip(self.titles, self.rows, strict=True)
        ]
        self.setLayout(column(card(*sections)))

    def draw(self, session: InspectSession, picture: Pyramid | None) -> None:
        game, subject = session.game, session.subject
        rows: list[list[Crop]] = [[], [], []]
        if game and subject:
            weights, smoothed = session.pictured_adversary()
            self.titles[0].setText(
                "By the adversary's smoothed weight" if smoothed else "By the adversary's weight"
            )
            self.titles[2].setEnabled(game.board.annotated)
            rows[0] = adversary_crops(game.board.boxes, weights)
            rankings = [top_by_score(subject.scene)]
            if game.board.annotated:
                rankings.append(top_by_iou(subject.scene, as_box(game.board.boxes[0])))
            for crops, ranking in zip(rows[1:], rankings, strict=False):
                pairs = zip(ranking.boxes, ranking.values, strict=True)
                crops += [Crop(as_box(box), f"{value:.2f}") for box, value in pairs]
        for gallery, crops in zip(self.rows, rows, strict=True):
            gallery.show_crops(picture, crops)
