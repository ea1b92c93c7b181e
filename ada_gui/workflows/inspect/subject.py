"""From a model and one annotation to the board of its game."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from ada_gui.core.arrays import Boxes, Vector
from ada_gui.core.boxes import Box, as_box, as_boxes, sizes
from ada_gui.core.cache import image_digest
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.errors import AdaError
from ada_gui.core.levels import Cut, Part
from ada_gui.core.model import Model
from ada_gui.core.names import match_classes
from ada_gui.core.progress import Progress, Step, silent
from ada_gui.core.recipe import Describer, Scene
from ada_gui.core.words import listed
from ada_gui.workflows.detecting import detection_scores
from ada_gui.workflows.games import annotation_games, kin_of
from ada_gui.workflows.inspect.game import Board, Game, play
from ada_gui.workflows.inspect.rules import Rules
from ada_gui.workflows.scenes import describer_of, parts_holding

KEPT_SCENES = 6


@dataclass(frozen=True, eq=False)
class GameSubject:
    """What a game is about: a picture, one of the model's classes and, except at test time, an annotation."""

    scene: Scene
    theta: Vector
    played_as: str
    box: Box | None
    kin: Boxes
    scene_at: Callable[[Box], Scene]
    """Where a box is seen, if it is dragged to another part of the picture."""
    unknown_class: str | None = None
    """The annotation's class, if the model lacks it."""

    def board(self, moved_to: Box | None = None) -> Board:
        """The game's boxes, with the annotation where it is or where it was dragged."""
        return self._own_board if moved_to is None else self._board_at(self.scene_at(moved_to), moved_to)

    @cached_property
    def _own_board(self) -> Board:
        if self.box is not None:
            return self._board_at(self.scene, self.box)
        potentials = (self.scene.proposal_features @ self.theta).astype(np.float64)
        return Board(self.scene.proposals.astype(np.float64), potentials - potentials.max(), annotated=False)

    def _board_at(self, scene: Scene, box: Box) -> Board:
        boxes, features = annotation_games(scene, [(box, self.kin)])[0]
        potentials = (features @ self.theta).astype(np.float64)
        return Board(boxes, potentials - potentials[0], annotated=True)


def class_in(model: Model, name: str) -> int | None:
    """The model's class of this name. Case counts only if it must."""
    label = int(match_classes(model.classes, [name])[0])
    return label if label >= 0 else None


def unknown_class_error(model: Model, name: str, remedy: str) -> AdaError:
    known = listed(model.classes, 30)
    return AdaError(f"The model does not know the class {name!r}; it knows {known}. {remedy}.")


class Inspector:
    """Sets up one model's games, keeping the last few scenes. Use it from one thread at a time."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._progress: Progress = silent
        self._kept_scene = lru_cache(KEPT_SCENES)(
            lambda image, part, _digest: self.describer.scene(image, part)
        )

    @cached_property
    def describer(self) -> Describer:
        # The describer outlives each request, so it must report to whichever one is current.
        return describer_of(self.model, lambda step: self._progress(step))

    def scene(self, image: Image, progress: Progress = silent, part: Part | None = None) -> Scene:
        """The picture's first part by default, which is enough to have all its features extracted."""
        self._progress = progress
        try:
            progress(Step("Looking at the picture"))
            part = part or Cut(self.model.recipe.seen_at, image).parts[0]
            scene = self._kept_scene(image, part, image_digest(image))
            _ = scene.proposal_features  # Computed on first use, and most of the cost of a game.
            return scene
        finally:
            self._progress = silent

    def scene_at(self, image: Image, box: Box, progress: Progress = silent) -> Scene:
        ((part, _),) = parts_holding(self.model.recipe, image, as_boxes(box))
        return self.scene(image, progress, part)

    def subject(
        self,
        dataset: Dataset,
        image: int,
        annotation: int | None,
        play_as: str | None = None,
        *,
        guess: bool = False,
        progress: Progress = silent,
    ) -> GameSubject:
        """Without an annotation, the test-time game of `play_as` or else of the likeliest class.

        With `guess`, an annotation whose class the model lacks is played as the closest class that it has.
        """
        model, box, own_class, kin = self.model, None, None, as_boxes(())
        if annotation is not None:
            if not (sizes(dataset.framed_boxes[annotation]) > 0).all():
                raise AdaError(
                    f"{dataset.images[image].name}: this annotation has no area inside the picture, so it "
                    "has no game. Choose another, or mend it."
                )
            box, kin = as_box(dataset.framed_boxes[annotation]), kin_of(dataset, annotation)
            own_class = dataset.classes[dataset.annotations.label[annotation]]
        name = own_class if play_as is None else play_as
        label = None if name is None else class_in(model, name)
        if name is not None and label is None and not guess:
            raise unknown_class_error(model, name, "Train on this dataset, or pick one of those with --class")
        picture = dataset.images[image]
        if box is None:
            scenes = (
                self.scene(picture, progress, part) for part in Cut(model.recipe.seen_at, picture).parts
            )
            asked = slice(None) if label is None else label
            scene = max(scenes, key=lambda one: detection_scores(model, one.proposal_features)[asked].max())
        else:
            scene = self.scene_at(picture, box, progress)
        if label is None:
            features = scene.proposal_features if box is None else scene.features(as_boxes(box))
            label = int(detection_scores(model, features).max(axis=1).argmax())
        unknown = own_class if own_class is not None and class_in(model, own_class) is None else None
        return GameSubject(
            scene,
            model.theta[label],
            model.classes[label],
            box,
            kin,
            partial(self.scene_at, picture),
            unknown,
        )


def inspect_game(
    model: Model,
    dataset: Dataset,
    image: int,
    annotation: int | None,
    rules: Rules | None = None,
    *,
    play_as: str | None = None,
    progress: Progress = silent,
) -> tuple[Game, str]:
    """The game of one annotation (a row), or of none as at test time, and the class that it was played as."""
    subject = Inspector(model).subject(dataset, image, annotation, play_as, progress=progress)
    return play(subject.board(), rules or Rules(model.loss)), subject.played_as
