"""Algorithm 1, compiled: one small simplex tableau that grows as the two players bring in boxes.

With payoffs A shifted to be positive, the restricted game is `max sum(x)` subject to `x A <= 1`, `x >= 0`.
Then f is x normalised and p is the dual normalised. A new predictor box is a column, absorbed by primal
pivots; a new adversary box is a row, absorbed by dual pivots.

The tableau is condensed. Row 0 holds the reduced costs and column 0 the basic values. A variable's name is
`k` for the predictor's k-th strategy and `~k` for the slack of the adversary's k-th.

Everything stays in this one file because numba's cache does not notice changes in other modules.
"""

import numpy as np
from numba import njit, types

from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector
from ada_gui.solver.compiling import compiled

SOLVED, BAD_BOX, BAD_POTENTIAL, OUT_OF_ROOM, STALLED = range(5)

TOLERANCE = 1e-11
CERTIFIED_GAP = 1e-9
SMALLEST_PIVOT = 1e-9
# A box that the adversary may play has a shifted potential in [-1, 0], so payoffs land in [1, 3].
SHIFT = 2.0

# Reference counting of the arrays passed to these helpers would cost more than their arithmetic.
_helper = njit(nogil=True, error_model="numpy", _nrt=False, forceinline=True)  # type: ignore[call-overload]


@_helper
def _loss(sides: Matrix, a: int, b: int, alpha: float) -> float:
    """The loss between two boxes. `sides` is (5, n): x1, y1, x2, y2 and area."""
    width = max(min(sides[2, a], sides[2, b]) - max(sides[0, a], sides[0, b]), 0.0)
    height = max(min(sides[3, a], sides[3, b]) - max(sides[1, a], sides[1, b]), 0.0)
    shared = width * height
    overlap = shared / (sides[4, a] + sides[4, b] - shared)
    return 1.0 - overlap if alpha == 0.0 else (1.0 if overlap < alpha else 0.0)


@_helper
def _pivot(table: Matrix, names: Indices, rows: int, columns: int, row: int, column: int) -> None:
    scale = 1.0 / table[row, column]
    table[row, column] = 1.0
    for c in range(columns + 1):
        table[row, c] *= scale
    for r in range(rows + 1):
        factor = table[r, column]
        if r != row and factor != 0.0:
            table[r, column] = 0.0
            for c in range(columns + 1):
                table[r, c] -= factor * table[row, c]
    names[0, row], names[1, column] = names[1, column], names[0, row]


@_helper
def _choose_pivot(
    table: Matrix, own: Indices, other: Indices, rows: int, columns: int, sign: float, bland: bool
) -> tuple[int, int]:
    """The primal pivot (row, column): column 0 at the optimum, row 0 if none fits.

    Given the transposed tableau and a sign of -1, the same rule picks the dual pivot.
    """
    column = 0
    for c in range(1, columns + 1):
        if table[0, c] < -TOLERANCE and (
            column == 0 or (own[c] < own[column] if bland else table[0, c] < table[0, column])
        ):
            column = c
    if column == 0:
        return 0, 0
    # Harris's two passes: among the rows that nearly tie, take the largest pivot, which is the most stable.
    limit = np.inf
    for r in range(1, rows + 1):
        if sign * table[r, column] > SMALLEST_PIVOT:
            limit = min(limit, (max(table[r, 0], 0.0) + TOLERANCE / 10) / (sign * table[r, column]))
    row = 0
    for r in range(1, rows + 1):
        size = sign * table[r, column]
        fits = size > SMALLEST_PIVOT and table[r, 0] <= limit * size
        if fits and (row == 0 or (other[r] < other[row] if bland else size > sign * table[row, column])):
            row = r
    return row, column


@_helper
def _reoptimise(table: Matrix, names: Indices, rows: int, columns: int, dual: bool) -> bool:
    patience = 20 + 4 * (rows + columns)
    for step in range(50 * patience):
        # Thresholded losses are degenerate enough to cycle; Bland's rule cannot, but is slower.
        bland = step > patience
        if dual:
            column, row = _choose_pivot(table.T, names[0], names[1], columns, rows, -1.0, bland)
        else:
            row, column = _choose_pivot(table, names[1], names[0], rows, columns, 1.0, bland)
        if row == 0 or column == 0:
            return row == column
        _pivot(table, names, rows, columns, row, column)
    return False


@_helper
def _add_row(table: Matrix, names: Indices, rows: int, columns: int, payoffs: Vector) -> None:
    """A new adversary strategy, given its payoff against each predictor strategy."""
    new = rows + 1
    table[new, 0] = 1.0
    for c in range(1, columns + 1):
        table[new, c] = payoffs[names[1, c]] if names[1, c] >= 0 else 0.0
    for r in range(1, new):
        if names[0, r] >= 0:
            payoff = payoffs[names[0, r]]
            for c in range(columns + 1):
                table[new, c] -= payoff * table[r, c]
    names[0, new] = ~rows


@_helper
def _add_column(table: Matrix, names: Indices, rows: int, columns: int, payoffs: Vector) -> None:
    """A new predictor strategy, given each adversary strategy's payoff against it."""
    new = columns + 1
    table[0, new] = -1.0
    for r in range(1, rows + 1):
        table[r, new] = payoffs[~names[0, r]] if names[0, r] < 0 else 0.0
    for c in range(1, new):
        if names[1, c] < 0:
            payoff = payoffs[~names[1, c]]
            for r in range(rows + 1):
                table[r, new] += payoff * table[r, c]
    names[1, new] = columns


@_helper
def _read_strategy(values: Vector, names: Indices, count: int, slack: bool, weights: Vector) -> None:
    """f from the basic values, or p (`slack`) from the reduced costs, with rounding dust swept away."""
    for k in range(len(weights)):
        weights[k] = 0.0
    total = 0.0
    for k in range(1, count + 1):
        if (names[k] < 0) == slack and values[k] > TOLERANCE / 100:
            weights[~names[k] if slack else names[k]] = values[k]
            total += values[k]
    for k in range(len(weights)):
        weights[k] /= total


@_helper
def _best_reply(
    sides: Matrix,
    alpha: float,
    played: Indices,
    weights: Vector,
    losses: Matrix,
    known: Indices,
    sign: float,
    gains: Vector,
) -> int:
    """Add the signed expected loss against a mixed strategy to `gains`, and return the first best box.

    `losses[k, :known[k]]` remembers the losses of the k-th strategy, computed only if it has weight.
    """
    reach = len(gains)
    for k in range(len(weights)):
        if weights[k] > 0.0:
            if known[k] < reach:
                box = played[k]
                for j in range(reach):
                    losses[k, j] = _loss(sides, box, j, alpha)
                known[k] = reach
            weight = sign * weights[k]
            for j in range(reach):
                gains[j] += weight * losses[k, j]
    best, most = 0, gains[0]
    for j in range(1, reach):
        if gains[j] > most:
            best, most = j, gains[j]
    return best


@_helper
def _is_among(box: int, played: Indices, count: int) -> bool:
    found = False
    for k in range(count):
        found |= played[k] == box
    return found


@njit(nogil=True, error_model="numpy")
def _play(
    sides: Matrix,
    psi: Vector,
    order: Indices,
    alpha: float,
    room: int,
    start: Matrix,
    out: Matrix,
    log: Matrix,
) -> tuple[int, float, float, float, int]:
    """The double oracle, with room for that many strategies a player.

    The first len(psi) boxes of `sides` are those the adversary may play, the best first.
    """
    n, rivals = len(order), len(psi)
    table, losses = np.empty((room + 1, room + 1)), np.empty((2 * room + 1, n))
    numbers, floats = np.zeros((6, room + 1), np.int64), np.empty((3, room + 1))
    names, f_boxes, p_boxes, f_known, p_known = numbers[:2], numbers[2], numbers[3], numbers[4], numbers[5]
    f, p, payoffs, gains = floats[0], floats[1], floats[2], losses[2 * room]

    # Both players start on the box of highest potential.
    table[0, 0], table[0, 1], table[1, 0], table[1, 1] = 0.0, -1.0, 1.0, SHIFT
    names[0, 1], names[1, 1] = ~0, 0
    rows = columns = 1
    _pivot(table, names, 1, 1, 1, 1)

    # The predictor looks beyond the rivals only once it has nothing to gain among them, which usually
    # is once. A replay needs true lower bounds throughout.
    reach = n if len(log) else rivals
    warm, warm_end = 0, n if len(start) else 0
    status, rounds, upper, lower, potential = SOLVED, 0, 0.0, 0.0, 0.0
    while True:
        while warm < warm_end and start[0, order[warm]] + start[1, order[warm]] == 0.0:
            warm += 1
        warming = warm < warm_end

        if warming:
            box, wanted = warm, warm < rivals and start[1, order[warm]] > 0.0
        else:
            _read_strategy(table[:, 0], names[0], rows, False, f[:columns])
            for j in range(rivals):
                gains[j] = psi[j]
            box = _best_reply(sides, alpha, f_boxes, f[:columns], losses, f_known, 1.0, gains[:rivals])
            upper = gains[box]
            wanted = upper > 1.0 / table[0, 0] - SHIFT + TOLERANCE
        grew = wanted and not _is_among(box, p_boxes, rows)
        if grew:
            if rows == room:
                return OUT_OF_ROOM, 0.0, 0.0, 0.0, 0
            for k in range(columns):
                payoffs[k] = _loss(sides, f_boxes[k], box, alpha) + psi[box] + SHIFT
            _add_row(table, names, rows, columns, payoffs)
            p_boxes[rows] = box
            rows += 1
            if not _reoptimise(table, names, rows, columns, True):
                status = STALLED

        if warming:
            box, wanted = warm, start[0, order[warm]] > 0.0
            warm += 1
        else:
            _read_strategy(table[0], names[1], columns, True, p[:rows])
            for j in range(reach):
                gains[j] = 0.0
            box = _best_reply(sides, alpha, p_boxes, p[:rows], losses[room:], p_known, -1.0, gains[:reach])
            potential = 0.0
            for k in range(rows):
                potential += p[k] * psi[p_boxes[k]]
            lower = potential - gains[box]
            wanted = lower < 1.0 / table[0, 0] - SHIFT - TOLERANCE
            if rounds < len(log):
                for k in range(columns):
                    log[rounds, order[f_boxes[k]]] = f[k]
                for k in range(rows):
                    log[rounds, n + order[p_boxes[k]]] = p[k]
                log[rounds, 2 * n], log[rounds, 2 * n + 1] = lower, upper
            rounds += 1
            if status == STALLED:
                break
        if wanted and not _is_among(box, f_boxes, columns):
            if columns == room:
                return OUT_OF_ROOM, 0.0, 0.0, 0.0, 0
            for k in range(rows):
                payoffs[k] = _loss(sides, p_boxes[k], box, alpha) + psi[p_boxes[k]] + SHIFT
            _add_column(table, names, rows, columns, payoffs)
            f_boxes[columns] = box
            f[columns] = 0.0
            columns += 1
            if not _reoptimise(table, names, rows, columns, False):
                status = STALLED
        elif not grew and not warming:
            if reach == n:
                break
            reach = n

    for k in range(columns):
        out[0, order[f_boxes[k]]] = f[k]
    for k in range(rows):
        out[1, order[p_boxes[k]]] = p[k]
    gap = max(upper - lower, 0.0)
    value = (upper + lower) / 2
    certified = reach == n and gap <= CERTIFIED_GAP
    return SOLVED if certified else STALLED, value, gap, max(value - potential, 0.0), rounds


def _array(dimensions: int, readonly: bool) -> types.Array:
    return types.Array(types.float64, dimensions, "C", readonly=readonly)


# One signature that read-only and writable arrays both fit, so that there is only ever one compilation.
@compiled(
    (_array(2, True), _array(1, True), types.float64, _array(2, True), _array(2, False), _array(2, False)),
    error_model="numpy",
)
def double_oracle(
    boxes: Boxes, psi: Vector, alpha: float, start: Matrix, out: Matrix, log: Matrix
) -> tuple[int, float, float, float, int]:
    """Write f and p into the zeroed `out` (2, n); return status, value, gap, expected loss and rounds.

    For bad input the last item is the offending row. `alpha` is 0 for 1 - IoU. `start` is an earlier `out` or
    empty. Each row of the zeroed `log` takes a round's f, p and two bounds, less max(psi).
    """
    n, top = len(psi), 0
    for k in range(n):
        width, height = boxes[k, 2] - boxes[k, 0], boxes[k, 3] - boxes[k, 1]
        # Written so that NaN fails too.
        if not (width > 0.0 and 1e-30 < width * height < 1e300):
            return BAD_BOX, 0.0, 0.0, 0.0, k
        if not abs(psi[k]) < np.inf:
            return BAD_POTENTIAL, 0.0, 0.0, 0.0, k
        if psi[k] > psi[top]:
            top = k

    sides, shifted, order = np.empty((5, n)), np.empty(n), np.empty(n, np.int64)
    x1, y1, x2, y2 = boxes[top, 0], boxes[top, 1], boxes[top, 2], boxes[top, 3]
    top_area, top_psi = (x2 - x1) * (y2 - y1), psi[top]
    rivals, rest = 1, n
    for k in range(n):
        area = (boxes[k, 2] - boxes[k, 0]) * (boxes[k, 3] - boxes[k, 1])
        deficit = top_psi - psi[k]
        # The top box dominates any box whose deficit is more than the loss that moving there can add:
        # 1 in general, and their mutual loss under 1 - IoU, which is a metric.
        dominated = deficit > 1.0
        if alpha == 0.0 and not dominated:
            width = max(min(boxes[k, 2], x2) - max(boxes[k, 0], x1), 0.0)
            shared = width * max(min(boxes[k, 3], y2) - max(boxes[k, 1], y1), 0.0)
            dominated = (1.0 - deficit) * (area + top_area - shared) < shared
        if k == top:
            place = 0
        elif dominated:
            rest -= 1
            place = rest
        else:
            place = rivals
            rivals += 1
        order[place], shifted[place], sides[4, place] = k, -deficit, area
        for side in range(4):
            sides[side, place] = boxes[k, side]

    room = min(n, 32)
    while True:
        status, value, gap, loss, rounds = _play(sides, shifted[:rivals], order, alpha, room, start, out, log)
        if status != OUT_OF_ROOM:
            return status, value + top_psi, gap, loss, rounds
        room = min(n, 4 * room)
        log[:] = 0.0
