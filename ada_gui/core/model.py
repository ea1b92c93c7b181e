"""A trained model, and its file: arrays plus JSON, never pickle."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from ada_gui.core.archive import DamagedArchive, read_document, write_document
from ada_gui.core.arrays import Matrix, freeze_arrays
from ada_gui.core.cache import file_digest
from ada_gui.core.errors import AdaError
from ada_gui.core.loss import Loss
from ada_gui.core.recipe import DINOV2, DINOV2_DIGEST, Recipe
from ada_gui.core.resources import resource
from ada_gui.core.signatures import Signatures, blank_signatures

FORMAT_VERSION = 2
"""Version 1 had no levels and no `architecture`: its `patches` and the defaults say the same."""
ARCHITECTURE = "lift-1"
SUFFIX = ".ada"

Method = Literal["ada", "ssvm", "softmax", "svm"]
METHODS: tuple[Method, ...] = get_args(Method)

Decoder = Literal["blend", "potential", "f", "f-mean", "bayes"]
DECODERS: tuple[Decoder, ...] = get_args(Decoder)


@dataclass(frozen=True)
class Training:
    """How a model was made."""

    dataset: str = ""
    summary: str = ""
    """A sentence that says which images were used."""
    annotations: int = 0
    augmentation: str = "none"
    l2: float = 0.0
    seed: int = 0
    objective: tuple[float, ...] = ()
    """One value a pass."""
    feature_mismatch: tuple[float, ...] = ()
    seen: frozenset[str] = frozenset()
    """Digests of the pictures used, so that an evaluation can leave them out."""


@dataclass(frozen=True)
class _Header:
    classes: tuple[str, ...]
    recipe: Recipe
    method: Method
    loss: Loss
    decoder: Decoder
    """How a box is picked unless another way is asked for."""
    training: Training
    architecture: str = field(default=ARCHITECTURE, kw_only=True)
    """The lift's layers and the layout of phi."""


@dataclass(frozen=True, eq=False)
class Model(_Header):
    theta: Matrix
    """(classes, d): psi = phi @ theta[label]."""
    scorer: Matrix | None = None
    """(classes, d + 1): logistic weights and bias for a detection's score; None if it only localises."""
    lift: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The fast recipe's fitted network."""
    signatures: Signatures = field(default_factory=blank_signatures)
    """Of the pictures used, so that an evaluation knows their altered copies too. Version 1 had none."""

    # Two models are the same only if they are one object: equal headers say nothing of the weights.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __post_init__(self) -> None:
        freeze_arrays(self)

    def __repr__(self) -> str:
        return f"<Model: {self.method} on the {self.recipe.name} recipe, {len(self.classes)} classes>"


def save_model(model: Model, path: str | Path) -> None:
    header = {entry.name: getattr(model, entry.name) for entry in fields(_Header)}
    arrays = {"theta": model.theta, **{f"lift.{name}": value for name, value in model.lift.items()}}
    if model.scorer is not None:
        arrays["scorer"] = model.scorer
    if len(model.signatures):
        arrays["signatures"] = model.signatures
    # A set's order differs from one process to the next, and equal models should give equal files.
    ordered = msgspec.to_builtins(header, order="deterministic")
    write_document(Path(path), "model", FORMAT_VERSION, ordered, arrays)


def load_model(path: str | Path) -> Model:
    header, arrays = read_document(Path(path), "model", FORMAT_VERSION, _Header)
    if header.architecture != ARCHITECTURE:
        raise AdaError(
            f"{path}: its architecture, {header.architecture}, is from a newer ADA. Upgrade ADA to open it."
        )
    blank = blank_signatures()
    signatures = arrays.pop("signatures", blank)
    sound = all(array.dtype.kind == "f" and np.isfinite(array).all() for array in arrays.values())
    sound &= signatures.dtype == blank.dtype and signatures.ndim == 1
    theta, scorer = arrays.pop("theta", np.empty(0)), arrays.pop("scorer", None)
    if not (
        sound
        and theta.ndim == 2
        and len(theta) == len(header.classes)
        and (scorer is None or scorer.shape == (len(theta), theta.shape[1] + 1))
    ):
        raise DamagedArchive(f"{path}: its weights are damaged or do not fit its classes. Train it again.")
    lift = {name.removeprefix("lift."): value for name, value in arrays.items()}
    return Model(**vars(header), theta=theta, scorer=scorer, lift=lift, signatures=signatures)


def starter_model() -> Model:
    """The model for Pascal VOC's twenty classes that comes with ADA."""
    return load_model(resource(f"starter{SUFFIX}"))


def with_weights(model: Model, weights: Path) -> Model:
    """The model, taking its backbone's weights from this file, which must be the one it was trained with."""
    recipe, found = model.recipe, file_digest(weights)
    expected = recipe.weights_digest or (DINOV2_DIGEST if recipe.backbone == DINOV2 else found)
    if found != expected:
        raise AdaError(f"{weights}: not the weights of {recipe.backbone} that this model was trained with.")
    return replace(model, recipe=replace(recipe, weights=str(weights.resolve()), weights_digest=found))
