"""The lift's two stages: every patch proposes a box, and a reader measures any box."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 128
CELL_CHANNELS = 24
KEY_CHANNELS = 16
BOX_WIDTH = 128
SUMMARY_WIDTH = 48
BLOCKS = 2
CUTS = (-0.2, 0.0, 0.2, 0.5, 0.8, 1.0, 1.2)
"""Where a box is cut into cells, as shares of its side: a core, an inner rim and an outer rim."""
INSIDE_WEIGHTS = (0, 0.12, 0.38, 0.38, 0.12, 0)
"""Of each band of cells in a box's content. The rim counts less, since it often shows background."""
MISFIT_WIDTH = 14
UNSEEN_LOGIT = -5.0
"""Where a class starts: most patches do not show it."""
OUTWARD = (-1.0, -1.0, 1.0, 1.0)


class Maps(NamedTuple):
    """A batch of lifted pictures, padded to one grid. P is rows times columns."""

    grid: tuple[int, int]
    """(rows, columns)"""
    extents: Tensor
    """(B, 2) each picture's own columns and rows."""
    inside: Tensor
    """(B, P) false on padding."""
    centres: Tensor
    """(P, 4) x, y, x, y of each patch's centre."""
    logits: Tensor
    """(B, P, classes) how well each patch's box fits an object of each class."""
    boxes: Tensor
    """(B, P, 4)"""
    content: Tensor
    """(B, P, 2 * WIDTH)"""
    cells: Tensor
    """(B, rows, columns, CELL_CHANNELS)"""
    keys: Tensor
    """(B, 4, KEY_CHANNELS, P) what kind of object has its left, top, right or bottom end in each patch."""
    edges: Tensor
    """(B, 4, P) exactly where that end would be."""


class Reading(NamedTuple):
    """What the reader makes of (B, n) boxes."""

    boxes: Tensor
    """(B, n, 4) where the object under each box really is."""
    doubt: Tensor
    """(B, n, 4) the expected error of each of those sides, in patches."""
    fit: Tensor
    """(B, n) logit of the given box's IoU with that object."""
    classes: Tensor
    """(B, n, classes + 1) logits, background last."""
    summary: Tensor
    """(B, n, SUMMARY_WIDTH)"""
    attention: Tensor
    """(B, 4, n, P) log probability that each side lies in each patch."""
    blur: Tensor
    """(B, 4, n, 1) the error of a side given its patch."""


class _Block(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(WIDTH, WIDTH, 3, padding=dilation, dilation=dilation, groups=WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.expand, self.contract = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor, inside: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):  # In bfloat16, this gradient is now and then not a number.
            mixed = x + self.mix((x * inside).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return x + self.contract(functional.relu(self.expand(self.norm(mixed))))


def coverage(low: Tensor, high: Tensor, length: int) -> Tensor:
    """(..., length) the share of each interval that falls in each unit step."""
    steps = torch.arange(length, device=low.device)
    low, high = low[..., None], high[..., None]
    return (torch.minimum(high, steps + 1) - torch.maximum(low, steps)).clamp(min=0) / (high - low)


def _pool(maps: Maps, boxes: Tensor, size: Tensor) -> tuple[Tensor, Tensor]:
    """Each box's cells, flattened, and the mean content of its inside. Both are exact area means."""
    rows, columns = maps.grid
    cuts = boxes[..., :2, None] + size[..., None] * boxes.new_tensor(CUTS)
    across = coverage(cuts[..., 0, :-1], cuts[..., 0, 1:], columns)
    down = coverage(cuts[..., 1, :-1], cuts[..., 1, 1:], rows)
    bands = torch.bmm(down.flatten(1, 2), maps.cells.flatten(2)).view(*down.shape[:3], columns, CELL_CHANNELS)
    inside = boxes.new_tensor(INSIDE_WEIGHTS)
    content = ((inside @ down)[..., None] * (inside @ across)[..., None, :]).flatten(2) @ maps.content
    return (across[:, :, None] @ bands).flatten(2), content


def _distance_cost(
    maps: Maps, axis: int, sides: Tensor, span: Tensor, guess: Tensor, sharpness: Tensor
) -> Tensor:
    """(B, 4, n, steps) how unlikely each side is to lie in each column (axis 0) or row (axis 1).

    Two sides must be near their guess along this axis. The other two need only stay within the box's extent.
    """
    steps = torch.arange(maps.grid[1 - axis], device=sides.device) + 0.5
    low, high, length = sides[:, axis, None], sides[:, axis + 2, None], span[:, axis, None]
    astray = (torch.maximum(low - steps, steps - high).clamp(min=0) * 8 / length).expand(-1, 2, -1, -1)
    near = (steps - guess[:, axis::2]).abs() * sharpness[:, axis::2]
    cost = torch.stack([near, astray] if axis == 0 else [astray, near], 2).flatten(1, 2)
    return cost + 1e4 * (steps > maps.extents[:, axis, None, None, None])


@torch.no_grad()
def _misfit(boxes: Tensor, size: Tensor, found: Tensor, doubt: Tensor) -> Tensor:
    """(B, n, MISFIT_WIDTH) how far the boxes are from the objects found under them, scaled to about one."""
    scale, overlap = size.repeat(1, 1, 2), paired_iou(found, boxes)[..., None]
    moves, blurred = ((found - boxes).abs() / scale).clamp(max=1), (doubt / scale).clamp(max=1)
    errors = (moves.square() + blurred.square()).sqrt()
    return torch.cat([4 * moves, 4 * errors, blurred.log() + 2, 4 * overlap - 2, overlap.logit(0.02)], -1)


class Lift(nn.Module):
    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.stem = nn.Linear(channels, 2 * WIDTH)
        self.blocks = nn.ModuleList(_Block(1 + index) for index in range(BLOCKS))
        self.norm = nn.LayerNorm(WIDTH)
        self.splits = (4, CELL_CHANNELS, 4 * KEY_CHANNELS, 4)
        self.patch_outputs = nn.Linear(WIDTH, sum(self.splits))
        self.patch_classes = nn.Linear(2 * WIDTH, classes)
        nn.init.constant_(self.patch_classes.bias, UNSEEN_LOGIT)

        self.from_cells = nn.Linear((len(CUTS) - 1) ** 2 * CELL_CHANNELS, BOX_WIDTH)
        self.from_content = nn.Linear(2 * WIDTH, BOX_WIDTH)
        self.from_shape = nn.Linear(6, BOX_WIDTH)
        self.think = nn.Linear(BOX_WIDTH, BOX_WIDTH)
        self.side_outputs = nn.Linear(BOX_WIDTH, 4 * (KEY_CHANNELS + 3))
        self.box_classes = nn.Linear(2 * WIDTH + BOX_WIDTH, classes + 1)
        self.summarise = nn.Linear(BOX_WIDTH + MISFIT_WIDTH, SUMMARY_WIDTH)
        self.fit = nn.Linear(SUMMARY_WIDTH, 1)

    def forward(self, patches: Tensor, extents: Tensor, stem: tuple[Tensor, Tensor] | None = None) -> Maps:
        """`patches` is (B, rows, columns, channels). `stem` stands in for the first layer's parameters."""
        _, rows, columns, _ = patches.shape
        y, x = torch.meshgrid(
            *(torch.arange(n, device=patches.device) + 0.5 for n in (rows, columns)), indexing="ij"
        )
        centres = torch.stack([x, y, x, y], -1).flatten(0, 1)
        inside = (centres[:, :2] < extents[:, None]).all(-1)
        mask = inside.view(-1, rows, columns, 1).float()

        local, semantic = functional.linear(patches, *(stem or (self.stem.weight, self.stem.bias))).chunk(
            2, -1
        )
        local, semantic = local.float().contiguous(), semantic.float()
        for block in self.blocks:
            local = block(local, mask)
        local = self.norm(local)
        content = torch.cat([local, semantic], -1).flatten(1, 2)
        reach, cells, keys, offsets = self.patch_outputs(local).float().split(self.splits, -1)
        boxes = centres + patches.new_tensor(OUTWARD) * (reach.flatten(1, 2) + 1.3).clamp(max=5).exp()
        return Maps(
            (rows, columns),
            extents,
            inside,
            centres,
            self.patch_classes(content).float(),
            torch.minimum(boxes.clamp(min=0), extents.repeat(1, 2)[:, None]),
            content,
            cells * mask,
            keys.flatten(1, 2).mT.unflatten(1, (4, KEY_CHANNELS)),
            (centres + 0.5 * offsets.flatten(1, 2)).mT,
        )

    def read(self, maps: Maps, boxes: Tensor) -> Reading:
        """Measure (B, n, 4) boxes."""
        limits = maps.extents.repeat(1, 2)[:, None]
        size = (boxes[..., 2:] - boxes[..., :2]).clamp(min=0.05)
        cells, content = _pool(maps, boxes, size)
        at_border = (boxes - limits * boxes.new_tensor((0, 0, 1, 1))).abs().neg().exp()
        shape = torch.cat([size.log() - 1.5, at_border], -1)
        state = functional.relu(self.from_cells(cells) + self.from_content(content) + self.from_shape(shape))
        state = state + functional.relu(self.think(state))

        # Each side points at the patch that holds the object's outermost point, near a first guess.
        outputs = self.side_outputs(state).unflatten(-1, (4, -1)).transpose(1, 2)
        queries, (shift, focus, blur) = outputs[..., :-3], outputs[..., -3:].split(1, -1)
        sides, span = boxes.mT[..., None], (size + 1).repeat(1, 1, 2).mT[..., None]
        guess, sharpness = sides + 0.2 * span * shift, (2.2 + 0.5 * focus).clamp(max=5).exp() / span
        across, down = (_distance_cost(maps, axis, sides, span, guess, sharpness) for axis in (0, 1))
        scores = (queries @ maps.keys).unflatten(-1, maps.grid) - across[..., None, :] - down[..., None]
        # The floor keeps denormal numbers, which are very slow, out of the products.
        attention = scores.flatten(3).clamp(min=-40).log_softmax(-1)
        mean, square = (attention.exp() @ torch.stack([maps.edges, maps.edges.square()], -1)).unbind(-1)
        found = torch.minimum(mean.mT.clamp(min=0), limits)
        blur = 0.02 * span * blur.clamp(-3, 3).exp() + 0.03
        doubt = ((square - mean.square()).clamp(min=0) + blur[..., 0].square()).sqrt().mT

        summary = functional.relu(self.summarise(torch.cat([state, _misfit(boxes, size, found, doubt)], -1)))
        classes = self.box_classes(torch.cat([content, state], -1))
        return Reading(found, doubt, self.fit(summary)[..., 0], classes, summary, attention, blur)


def paired_iou(a: Tensor, b: Tensor) -> Tensor:
    """IoU of boxes that broadcast against each other, differentiably."""
    shared = (torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])).clamp(min=0)
    first, second = (a[..., 2:] - a[..., :2]).clamp(min=0), (b[..., 2:] - b[..., :2]).clamp(min=0)
    common, one, other = (size[..., 0] * size[..., 1] for size in (shared, first, second))
    return common / (one + other - common + 1e-6)
