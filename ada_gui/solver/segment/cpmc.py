"""A ranked pool of segments by constrained parametric min-cuts (Carreira and Sminchisescu), on a graph.

Each cut holds a seed in the foreground and trades the cost of its boundary against a bias for every node to
join. Sweeping the bias grows the segment. The ranking is not learned: a clean boundary comes first.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from ada_gui.core.arrays import Indices, Mask, Matrix, Vector

POOL_SIZE = 150
GRID_SEEDS = 4
"""Along each side of the picture."""
DISTINCT_SEEDS = 32
LIKENESS_BIASES = (0.85, 0.7, 0.55, 0.4, 0.25)
"""For segments that may touch the frame: nodes more like the seed than this are drawn to it."""
UNIFORM_BIASES = (0.02, 0.05, 0.12)
"""For segments whose background is the frame: every node is drawn to the seed by this much."""
SMOOTHNESS = 0.25
DUPLICATE_IOU = 0.95
DIVERSITY = 0.5
_UNIT, _HARD = 1000, 10**6
"""scipy's flows are whole numbers: the capacity of a cost of one, and of a constraint."""


@dataclass(frozen=True, eq=False)
class Graph:
    """A picture's fine superpixels."""

    areas: Vector
    centres: Matrix
    """(nodes, 2) in 0..1."""
    on_frame: Mask
    descriptors: Matrix
    """(nodes, d), of unit length."""
    edges: Indices
    """(edges, 2), each pair of neighbours once."""
    lengths: Vector
    """Of each shared border, in sides of an average node."""
    affinities: Vector
    """In 0..1; low across a contour."""


def build_graph(ids: Indices, features: Matrix, colours: Matrix, centres: Matrix) -> Graph:
    """From a (height, width) map of nodes, and each node's mean features, colour and position."""
    areas = np.bincount(ids.ravel()).astype(np.float64)
    centred = features - areas @ features / areas.sum()
    descriptors = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-6)
    a, b = np.r_[ids[:-1].ravel(), ids[:, :-1].ravel()], np.r_[ids[1:].ravel(), ids[:, 1:].ravel()]
    a, b = a[a != b], b[a != b]
    pairs, lengths = np.unique(np.minimum(a, b) * len(areas) + np.maximum(a, b), return_counts=True)
    edges = np.column_stack(np.divmod(pairs, len(areas)))
    contrast = np.zeros(len(edges))
    for values in (descriptors, colours):
        distances = np.linalg.norm(values[edges[:, 0]] - values[edges[:, 1]], axis=1)
        contrast += distances * len(edges) / (distances.sum() + 1e-9)
    on_frame = np.isin(np.arange(len(areas)), np.r_[ids[0], ids[-1], ids[:, 0], ids[:, -1]])
    return Graph(
        areas, centres, on_frame, descriptors, edges, lengths / areas.mean() ** 0.5, np.exp(-contrast / 2)
    )


def min_cuts(edges: Indices, costs: Vector, biases: Matrix, seed: int) -> Mask:
    """For each row of (cuts, nodes) biases, the seed's part of the set with most bias less boundary cost.

    All the cuts are copies in one graph, because a call to scipy costs more than a small cut does.
    """
    cuts, nodes = biases.shape
    source, sink = cuts * nodes, cuts * nodes + 1
    pulls = np.rint(biases * _UNIT).clip(-_HARD, _HARD)
    pulls[:, seed] = _HARD
    pulls, everyone = pulls.ravel(), np.arange(source)
    a, b = (edges[None] + nodes * np.arange(cuts)[:, None, None]).reshape(-1, 2).T
    tails = np.concatenate([a, b, np.where(pulls > 0, source, everyone)]).astype(np.int32)
    heads = np.concatenate([b, a, np.where(pulls > 0, everyone, sink)]).astype(np.int32)
    capacities = np.concatenate([np.tile(np.rint(costs * _UNIT), 2 * cuts), np.abs(pulls)]).astype(np.int32)
    network = sparse.csr_array((capacities, (tails, heads)), shape=(sink + 1, sink + 1))
    inside = _reached((network - maximum_flow(network, source, sink).flow) > 0, source)
    seeds = seed + nodes * np.arange(cuts)
    both = inside[a] & inside[b]
    tails = np.concatenate([a[both], b[both], np.full(cuts, source)])
    heads = np.concatenate([b[both], a[both], seeds])
    joined = sparse.csr_array((np.ones(len(tails)), (tails, heads)), shape=network.shape)
    return _reached(joined, source)[:source].reshape(cuts, nodes)


def _reached(graph: sparse.csr_array, start: int) -> Mask:
    reached = np.zeros(graph.shape[0], bool)
    reached[breadth_first_order(graph, start, return_predecessors=False)] = True
    return reached


def segment_pool(graph: Graph, size: int = POOL_SIZE) -> Mask:
    """(at most `size` segments, nodes), best first."""
    costs, shares = SMOOTHNESS * graph.lengths * graph.affinities, graph.areas / graph.areas.mean()
    framed = np.where(graph.on_frame, -np.inf, np.outer(UNIFORM_BIASES, shares))
    grid, cuts = _grid_seeds(graph), []
    for seed in _add_distinct_seeds(graph, grid):
        likeness = graph.descriptors @ graph.descriptors[seed]
        biases = (likeness - np.array(LIKENESS_BIASES)[:, None]) * shares
        cuts.append(
            min_cuts(graph.edges, costs, np.vstack([biases, framed]) if seed in grid else biases, seed)
        )
    segments = np.unique(np.concatenate(cuts), axis=0)
    crossing = segments[:, graph.edges[:, 0]] != segments[:, graph.edges[:, 1]]
    # The ratio cut: the mean affinity across the boundary. The 1 keeps specks from winning by luck.
    quality = 1 - (crossing @ (graph.lengths * graph.affinities) + 1) / (crossing @ graph.lengths + 1)
    return segments[_diversify(segments, graph.areas, quality, size)]


def _grid_seeds(graph: Graph) -> list[int]:
    marks = (np.arange(GRID_SEEDS) + 0.5) / GRID_SEEDS
    points = np.stack(np.meshgrid(marks, marks), axis=-1).reshape(-1, 1, 2)
    return np.unique(((points - graph.centres) ** 2).sum(axis=-1).argmin(axis=1)).tolist()


def _add_distinct_seeds(graph: Graph, seeds: list[int]) -> list[int]:
    """A grid misses small things, so each further seed is the node least like any seed so far."""
    seeds, nearest = list(seeds), (graph.descriptors @ graph.descriptors[seeds].T).max(axis=1)
    for _ in range(DISTINCT_SEEDS):
        seeds.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, graph.descriptors @ graph.descriptors[seeds[-1]])
    return list(dict.fromkeys(seeds))


def _diversify(segments: Mask, areas: Vector, quality: Vector, size: int) -> list[int]:
    """Maximal marginal relevance: each next segment is the best after a charge for its overlap."""
    overlap = segment_iou(segments, segments * areas, areas)
    redundancy, chosen = np.zeros(len(segments)), list[int]()
    while len(chosen) < size and (redundancy < DUPLICATE_IOU).any():
        merit = np.where(redundancy < DUPLICATE_IOU, quality - DIVERSITY * redundancy, -np.inf)
        chosen.append(int(merit.argmax()))
        redundancy = np.maximum(redundancy, overlap[chosen[-1]])
    return chosen


def segment_iou(segments: Mask, shapes: Matrix, areas: Vector) -> Matrix:
    """(segments, shapes) IoU. A shape is given by its area inside each node."""
    shared = segments.astype(np.float64) @ shapes.T
    return shared / ((segments @ areas)[:, None] + shapes.sum(axis=1) - shared).clip(1e-9)


def intersect(segments: Mask) -> tuple[Indices, Mask]:
    """The paper's superpixels: each node's superpixel, and (segments, superpixels) membership."""
    members, superpixel = np.unique(segments, axis=1, return_inverse=True)
    return superpixel.ravel(), members
