"""Lay one picture's keypoints over another's, and count how many agree."""

from typing import NamedTuple

import numpy as np

from ada_gui.core.arrays import Indices, Matrix, Vector
from ada_gui.core.signatures import SHADES, SIZE_STEPS, Signatures
from ada_gui.solver.compiling import compiled

MATCH_BITS, AGREE_BITS = 32, 40
"""Of 128, how many may differ for two keypoints to suggest a map; and to agree, once a map joins them."""
GUESSES = 8
NEAR = 0.016
"""In shares of a side."""
FEWEST_MATCHES = 4
CELLS = 6


class Alignments(NamedTuple):
    """One row a pair of pictures."""

    maps: Matrix
    """(pairs, 2, 3): affine, from the first picture to the second, in shares of their sides."""
    agreeing: Vector
    """Distinct places at which both have the same keypoint."""
    telling: Vector
    """Those of them whose keypoint is like no other in the picture, as the pads of a circuit board are."""
    share: Vector
    """The agreeing places, as a share of the places that both pictures show."""
    cells: Vector
    """How many cells of a 6 x 6 grid have some. A logo or a caption fills few."""
    overlap: Vector
    """The share of a picture that the other shows too; the greater of the two."""
    likeness: Vector
    """The correlation of their shades there."""


@compiled(inline="always")
def bit_count(bits: np.uint64) -> int:
    """LLVM knows this for its one instruction."""
    bits = bits - ((bits >> np.uint64(1)) & np.uint64(0x5555555555555555))
    bits = (bits & np.uint64(0x3333333333333333)) + ((bits >> np.uint64(2)) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@compiled()
def _unpack(keypoints: Signatures) -> tuple[Indices, Matrix]:
    """(2, n) bits, and (4, n) x, y, angle in radians and the size's logarithm."""
    used = 0
    while used < len(keypoints) and keypoints[used]["size"]:
        used += 1
    bits, places = np.empty((2, used), np.uint64), np.empty((4, used))
    for at in range(used):
        each = keypoints[at]
        bits[0, at], bits[1, at] = each["even"], each["odd"]
        places[0, at], places[1, at] = (each["x"] + 0.5) / 256, (each["y"] + 0.5) / 256
        places[2, at], places[3, at] = each["angle"] * np.pi / 128, each["size"] / SIZE_STEPS
    return bits, places


@compiled()
def _matches(ours: Indices, theirs: Indices, here: Matrix, there: Matrix) -> Matrix:
    """(n, 6) for keypoints that are each other's best: x and y here and there, the turn and the growth."""
    best, back = np.empty(ours.shape[1], np.int64), np.full(theirs.shape[1], 1 << 20)
    for i in range(ours.shape[1]):
        even, odd, least = ours[0, i], ours[1, i], 1 << 20
        for j in range(theirs.shape[1]):
            distance = (bit_count(even ^ theirs[0, j]) + bit_count(odd ^ theirs[1, j])) << 8
            least, back[j] = min(least, distance | j), min(back[j], distance | i)
        best[i] = least
    found, count = np.empty((len(best), 6)), 0
    for bits in range(0, MATCH_BITS + 1, 4):  # the closest first
        for i in range(len(best)):
            j = best[i] & 255
            if bits - 4 < best[i] >> 8 <= bits and back[j] & 255 == i:
                row = found[count]
                row[0], row[1], row[2], row[3] = here[0, i], here[1, i], there[0, j], there[1, j]
                row[4], row[5] = there[2, j] - here[2, i], there[3, j] - here[3, i]
                count += 1
    return found[:count]


@compiled()
def _refit(matches: Matrix, guess: int, affine: Matrix, near: float, slack: float) -> int:
    """Fit the map anew to the matches that it explains, and count them. Far from the guess, `slack` helps."""
    n = sx = sy = su = sv = xx = xy = yy = xu = yu = xv = yv = 0.0
    for at in range(len(matches)):
        x, y, u, v = matches[at, 0], matches[at, 1], matches[at, 2], matches[at, 3]
        du = affine[0, 0] * x + affine[0, 1] * y + affine[0, 2] - u
        dv = affine[1, 0] * x + affine[1, 1] * y + affine[1, 2] - v
        reach = slack**2 * ((u - matches[guess, 2]) ** 2 + (v - matches[guess, 3]) ** 2)
        if (
            du * du + dv * dv < near**2 + reach
            and abs(matches[at, 5] - matches[guess, 5]) < 0.6
            and np.cos(matches[at, 4] - matches[guess, 4]) > 0.8
        ):
            n, sx, sy, su, sv = n + 1, sx + x, sy + y, su + u, sv + v
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
            xu, yu, xv, yv = xu + x * u, yu + y * u, xv + x * v, yv + y * v
    if n < FEWEST_MATCHES:
        return 0
    # Matches along one line leave the map open across it, and there it stays as it was.
    hold = 1e-3
    xx, xy, yy = xx - sx * sx / n + hold, xy - sx * sy / n, yy - sy * sy / n + hold
    for row, (total, with_x, with_y) in enumerate(((su, xu, yu), (sv, xv, yv))):
        with_x += hold * affine[row, 0] - sx * total / n
        with_y += hold * affine[row, 1] - sy * total / n
        affine[row, 0] = (yy * with_x - xy * with_y) / (xx * yy - xy * xy)
        affine[row, 1] = (xx * with_y - xy * with_x) / (xx * yy - xy * xy)
        affine[row, 2] = (total - affine[row, 0] * sx - affine[row, 1] * sy) / n
    return int(n)


@compiled()
def _best_map(matches: Matrix) -> tuple[Matrix, int]:
    """One match says how a picture is turned, scaled and moved, so there is no need to draw samples."""
    best, affine, most = np.zeros((2, 3)), np.empty((2, 3)), 0
    for guess in range(min(len(matches), GUESSES)):
        x, y, u, v, turn, growth = matches[guess]
        cos, sin = 2**growth * np.cos(turn), 2**growth * np.sin(turn)
        affine[0, 0], affine[0, 1], affine[0, 2] = cos, -sin, u - cos * x + sin * y
        affine[1, 0], affine[1, 1], affine[1, 2] = sin, cos, v - sin * x - cos * y
        count = 0
        for near, slack in ((2 * NEAR, 0.3), (2 * NEAR, 0.08), (2 * NEAR, 0.0), (NEAR, 0.0), (NEAR, 0.0)):
            count = _refit(matches, guess, affine, near, slack)
            if not count:
                break
        if count > most:
            most = count
            best, affine = affine, best
    return best, most


@compiled()
def _agreement(
    ours: Indices, theirs: Indices, here: Matrix, there: Matrix, affine: Matrix
) -> tuple[float, float, float, float]:
    (a, b, c), (d, e, f) = affine[0], affine[1]
    area = a * e - b * d
    if not 0.05 < area < 20:
        return 0.0, 0.0, 0.0, 0.0
    # SIFT gives a corner once for each of its directions, so places are counted and not keypoints.
    shown, agreeing = np.zeros((2, 64, 64), np.bool_), np.zeros((64, 64), np.bool_)
    cells, telling, count, ours_shown, theirs_shown = np.uint64(0), 0, 0, 0, 0
    for j in range(theirs.shape[1]):
        u, v, row, column = there[0, j] - c, there[1, j] - f, int(64 * there[1, j]), int(64 * there[0, j])
        if 0 < e * u - b * v < area and 0 < a * v - d * u < area and not shown[1, row, column]:
            shown[1, row, column], theirs_shown = True, theirs_shown + 1
    for i in range(ours.shape[1]):
        x, y = here[0, i], here[1, i]
        u, v, row, column = a * x + b * y + c, d * x + e * y + f, int(64 * y), int(64 * x)
        if not (0 < u < 1 and 0 < v < 1) or agreeing[row, column]:
            continue
        if not shown[0, row, column]:
            shown[0, row, column], ours_shown = True, ours_shown + 1
        near = elsewhere = 128
        for j in range(theirs.shape[1]):
            apart = ((there[0, j] - u) ** 2 + (there[1, j] - v) ** 2) / max(area, 1)
            bits = bit_count(ours[0, i] ^ theirs[0, j]) + bit_count(ours[1, i] ^ theirs[1, j])
            near = min(near, bits if apart < NEAR**2 else 128)
            elsewhere = min(elsewhere, bits if apart > (3 * NEAR) ** 2 else 128)
        if near <= AGREE_BITS:
            agreeing[row, column], count = True, count + 1
            telling += elsewhere > max(near, MATCH_BITS)
            across, down = (u, v) if area > 1 else (x, y)  # in the picture that shows less
            cells |= np.uint64(1) << np.uint64(int(CELLS * down) * CELLS + int(CELLS * across))
    share = count / max(min(ours_shown, theirs_shown), 1)
    return float(count), float(telling), share, float(bit_count(cells))


@compiled()
def _shading(ours: Indices, theirs: Indices, affine: Matrix) -> tuple[float, float]:
    """The overlap and the likeness."""
    (a, b, c), (d, e, f) = affine[0], affine[1]
    shown = n = sp = sq = pp = pq = qq = 0.0
    for row in range(SHADES):
        for column in range(SHADES):
            x, y = column + 0.5, row + 0.5
            u, v = a * x + b * y + c * SHADES, d * x + e * y + f * SHADES
            shown += 0 < u < SHADES and 0 < v < SHADES
            # At the rim, a turned copy's plain corners would count.
            if min(x, y, u, v) > 1 and max(x, y, u, v) < SHADES - 1:
                u, v = u - 0.5, v - 0.5
                i, j, down, across = int(v), int(u), v % 1, u % 1
                upper = (1 - across) * theirs[i, j] + across * theirs[i, j + 1]
                lower = (1 - across) * theirs[i + 1, j] + across * theirs[i + 1, j + 1]
                p, q = 1.0 * ours[row, column], (1 - down) * upper + down * lower
                n, sp, sq, pp, pq, qq = n + 1, sp + p, sq + q, pp + p * p, pq + p * q, qq + q * q
    spread = max((n * pp - sp * sp) * (n * qq - sq * sq), 1) ** 0.5
    return min(shown / SHADES**2 * max(abs(a * e - b * d), 1), 1), (n * pq - sp * sq) / spread


@compiled()
def _align(first: Signatures, second: Signatures, pairs: Indices, maps: Matrix, measures: Matrix) -> None:
    for at in range(len(pairs)):
        one, other = first[pairs[at, 0]], second[pairs[at, 1]]
        (ours, here), (theirs, there) = _unpack(one["keypoints"]), _unpack(other["keypoints"])
        if min(ours.shape[1], theirs.shape[1]) < FEWEST_MATCHES:
            continue
        for mirror in (1.0, -1.0):
            affine, count = _best_map(_matches(ours, theirs, here, there))
            if count:
                found = _agreement(ours, theirs, here, there, affine)
                if found[0] > measures[at, 0]:
                    measures[at, 0], measures[at, 1], measures[at, 2], measures[at, 3] = found
                    for row in range(2):
                        maps[at, row, 0], maps[at, row, 1] = mirror * affine[row, 0], affine[row, 1]
                        maps[at, row, 2] = affine[row, 2] + (1 - mirror) / 2 * affine[row, 0]
            for i in range(ours.shape[1]):
                ours[1, i], here[0, i], here[2, i] = ~ours[1, i], 1 - here[0, i], np.pi - here[2, i]
        if measures[at, 0]:
            measures[at, 4], measures[at, 5] = _shading(one["shades"], other["shades"], maps[at])


def align(first: Signatures, second: Signatures, pairs: Indices) -> Alignments:
    """For (pairs, 2) indices into `first` and `second`. Mirrored copies are found too."""
    maps, measures = np.zeros((len(pairs), 2, 3)), np.zeros((len(pairs), 6))
    _align(first, second, np.ascontiguousarray(pairs, np.intp), maps, measures)
    return Alignments(maps, *measures.T)
