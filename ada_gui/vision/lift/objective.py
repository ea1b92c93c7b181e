"""What the lift is fitted to: annotations as targets for the patches, and perturbed boxes for the reader."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ada_gui.vision.lift.network import Lift, Maps, paired_iou

PATCHES_PER_OBJECT = 10
MOST_BOOST = 30
JITTERED, PROPOSED = 112, 80
"""Boxes per batch that the reader learns from: near annotations, and from the patches."""


class Truth(NamedTuple):
    """A batch's annotations, padded to G a picture."""

    boxes: Tensor
    """(B, G, 4)"""
    labels: Tensor
    """(B, G)"""
    targets: Tensor
    """(B, G) to be learned from."""
    ignored: Tensor
    """(B, G) difficult or crowd: neither targets nor negatives."""
    unchecked: Tensor
    """(B, K) classes that may be in the picture with no box."""


def _pick(values: Tensor, index: Tensor) -> Tensor:
    """values[b, index[b, k]] for every picture b."""
    return values[torch.arange(len(values), device=values.device)[:, None], index]


@torch.no_grad()
def _assign(maps: Maps, truth: Truth) -> tuple[Tensor, Tensor, Tensor]:
    """Each patch's object and target score (B, P), and the classes it is not blamed for (B, P, K)."""
    boxes = truth.boxes[:, :, None]
    half = ((boxes[..., 2:] - boxes[..., :2]) / 2).clamp(min=0.75)
    distance = (maps.centres[:, :2] - (boxes[..., :2] + boxes[..., 2:]) / 2).abs() / half
    within = (distance.amax(-1) < 1) & maps.inside[:, None]
    overlap = paired_iou(maps.boxes[:, None], boxes)
    # An object goes to the patches that already serve it best, since its centre may show something else.
    confidence = _pick(maps.logits.mT, truth.labels).sigmoid()
    merit = (
        overlap**2
        * confidence**0.3
        * (-distance.square().sum(-1)).exp()
        * (within & truth.targets[..., None])
    )
    floor = merit.topk(min(PATCHES_PER_OBJECT, merit.shape[-1])).values[..., -1:]
    share = merit * (merit >= floor) / merit.amax(-1, keepdim=True).clamp(min=1e-20)
    share, owner = share.max(1)
    best = (overlap * within).amax(-1)
    excused = (within & truth.ignored[..., None]).float().mT @ functional.one_hot(
        truth.labels, maps.logits.shape[-1]
    ).float()
    unknown = ~(within & truth.targets[..., None]).any(1)[..., None] & truth.unchecked[:, None]
    return owner, share.sqrt() * _pick(best, owner), (excused > 0) | unknown


def _evened(score: Tensor, owner: Tensor, truth: Truth) -> Tensor:
    """The patches' scores, raised so that an object with few or poor patches weighs as much as the average.

    Otherwise a small object stays poorly served because it is poorly served, and is never found.
    """
    totals = score.new_zeros(truth.labels.shape).scatter_add_(1, owner, score)
    average = totals.sum() / (totals > 0).sum().clamp(min=1)
    return score * (average / _pick(totals, owner).clamp(min=1e-3)).clamp(1, MOST_BOOST)


def patch_loss(maps: Maps, truth: Truth) -> Tensor:
    owner, score, excused = _assign(maps, truth)
    wanted = torch.zeros_like(maps.logits).scatter_(
        2, _pick(truth.labels, owner)[..., None], score[..., None]
    )
    with torch.no_grad():
        focus = (maps.logits.sigmoid() - wanted).abs() ** 1.5 * (
            maps.inside[..., None] & (~excused | (wanted > 0))
        )
    recognition = functional.binary_cross_entropy_with_logits(maps.logits, wanted, focus, reduction="sum")
    served = score > 0
    overlap = paired_iou(maps.boxes[served], _pick(truth.boxes, owner)[served])
    # The logarithm still pulls on a box that is far too large, as a small object's is at first.
    placement = -(_evened(score, owner, truth)[served] * (overlap + 1e-3).log()).sum()
    return (recognition + 2 * placement) / score.sum().clamp(min=4)


@torch.no_grad()
def _sample_boxes(maps: Maps, truth: Truth, random: torch.Generator) -> Tensor:
    def draw(weights: Tensor, count: int) -> Tensor:
        return torch.multinomial(weights.cpu(), count, True, generator=random).to(weights.device)

    crops = len(truth.targets)
    jittered, proposed = (
        count // max(crops, 4) + 1 for count in (JITTERED + min(int(truth.targets.sum()), JITTERED), PROPOSED)
    )
    confidence = (maps.logits.amax(-1).sigmoid() + 0.003) * maps.inside
    boxes = torch.cat(
        [
            _pick(truth.boxes, draw(truth.targets + 1e-9, jittered)),
            _pick(maps.boxes, draw(confidence, proposed)),
        ],
        1,
    )
    spread = 0.3 * torch.rand((*boxes.shape[:2], 1), generator=random)
    spread[:, -proposed:] *= 0.3
    shifts = (spread * torch.randn(boxes.shape, generator=random)).clamp(-0.45, 0.45).to(boxes.device)
    moved = boxes + shifts * (boxes[..., 2:] - boxes[..., :2]).repeat(1, 1, 2)
    return torch.minimum(moved.clamp(min=0), maps.extents.repeat(1, 2)[:, None])


def reader_loss(lift: Lift, maps: Maps, truth: Truth, random: torch.Generator) -> Tensor:
    boxes = _sample_boxes(maps, truth, random)
    reading = lift.read(maps, boxes)
    overlaps = paired_iou(boxes[:, :, None], truth.boxes[:, None])
    overlap, nearest = (overlaps * truth.targets[:, None]).max(-1)
    counted = (overlaps * truth.ignored[:, None]).amax(-1) <= overlap.clamp(min=0.2)
    on_object = (overlap > 0.25) & counted
    counted &= on_object | ~_pick(truth.unchecked, reading.classes[..., :-1].argmax(-1))
    wanted = _pick(truth.boxes, nearest)

    background = reading.classes.shape[-1] - 1
    labels = _pick(truth.labels, nearest).where(on_object, background)
    recognition = functional.cross_entropy(
        reading.classes[counted], labels[counted], reduction="sum", label_smoothing=0.02
    )
    fit = functional.binary_cross_entropy_with_logits(reading.fit[counted], overlap[counted], reduction="sum")

    # The likelihood of each true side under a mixture over the patches teaches the attention where to look.
    misses = (maps.edges[:, :, None] - wanted.mT[..., None]).abs() / reading.blur
    surprise = reading.blur[..., 0].log() - (reading.attention - misses.clamp(max=40)).logsumexp(-1)
    placement = 0.3 * surprise.mean(1) + 3 * (1 - paired_iou(reading.boxes, wanted))
    return (0.5 * recognition + 2 * fit) / counted.sum().clamp(min=1) + (
        placement * on_object
    ).sum() / on_object.sum().clamp(min=1)
