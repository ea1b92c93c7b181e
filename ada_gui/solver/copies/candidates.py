"""The pairs of pictures that are worth aligning, without trying every pair.

Keypoints are sorted by their bits, so that like ones lie near each other, and again with the bits rotated.
Each remembers the few pictures with its nearest matches, and votes for them.
"""

from collections.abc import Callable

import numpy as np

from ada_gui.core.arrays import Indices
from ada_gui.core.signatures import Signatures
from ada_gui.solver.compiling import compiled
from ada_gui.solver.copies.alignment import bit_count

SORTS, REACH = 8, 6
"""Each keypoint is compared with this many before it and after it, in each sort."""
VOTE_BITS = 26
VOTES_EACH, FEWEST_VOTES, MOST_CANDIDATES = 3, 3, 16
PLACE = np.uint64((1 << 32) - 1)
NO_VOTE = np.iinfo(np.int32).max


def _sorted_keypoints(signatures: Signatures, rotation: int) -> tuple[Indices, Indices]:
    """Rising keys, each of 32 even bits and then the keypoint's place; and (n, 2) bits in that order."""
    keys = _keys(signatures["keypoints"], np.uint64(rotation))
    keys.sort()
    return keys, _bits(signatures["keypoints"], keys)


@compiled()
def _keys(keypoints: Signatures, rotation: np.uint64) -> Indices:
    keys, count = np.empty(keypoints.size, np.uint64), 0
    for picture in range(len(keypoints)):
        for at in range(keypoints.shape[1]):
            even = keypoints[picture, at]["even"]
            if keypoints[picture, at]["size"]:
                rotated = even << rotation | even >> (np.uint64(64) - rotation)
                keys[count] = rotated & ~PLACE | np.uint64(picture << 8 | at)
                count += 1
    return keys[:count]


@compiled()
def _bits(keypoints: Signatures, keys: Indices) -> Indices:
    bits = np.empty((len(keys), 2), np.uint64)
    for at in range(len(keys)):
        place = np.int64(keys[at] & PLACE)
        keypoint = keypoints[place >> 8, place & 255]
        bits[at, 0], bits[at, 1] = keypoint["even"], keypoint["odd"]
    return bits


@compiled()
def _vote(
    keys: Indices, bits: Indices, their_keys: Indices, their_bits: Indices, same: bool, votes: Indices
) -> None:
    """`votes` is (pictures, keypoints, VOTES_EACH), each a distance and then 24 bits of picture."""
    middle = 0
    for at in range(len(keys)):
        while middle < len(their_keys) and their_keys[middle] < keys[at]:
            middle += 1
        place = np.int64(keys[at] & PLACE)
        for near in range(max(middle - REACH, 0), min(middle + REACH + 1, len(their_keys))):
            odd = bit_count(bits[at, 1] ^ their_bits[near, 1])
            distance = bit_count(bits[at, 0] ^ their_bits[near, 0]) + min(odd, 64 - odd)
            other = np.int64(their_keys[near] & PLACE) >> 8
            if distance > VOTE_BITS or (same and other == place >> 8):
                continue
            picture, keypoint, worst = place >> 8, place & 255, 0
            for slot in range(VOTES_EACH):
                if votes[picture, keypoint, slot] & 0xFFFFFF == other:
                    worst = slot
                    break
                if votes[picture, keypoint, slot] > votes[picture, keypoint, worst]:
                    worst = slot
            votes[picture, keypoint, worst] = min(votes[picture, keypoint, worst], distance << 24 | other)


@compiled()
def _elected(votes: Indices, others: int) -> Indices:
    pairs, count = np.empty((len(votes) * MOST_CANDIDATES, 2), np.intp), 0
    tally, named = np.zeros(others, np.int64), np.empty(votes[0].size, np.int64)
    for picture in range(len(votes)):
        cast, known = votes[picture].ravel(), 0
        for vote in cast:
            if vote != NO_VOTE:
                tally[vote & 0xFFFFFF] += 1
                if tally[vote & 0xFFFFFF] == FEWEST_VOTES:
                    named[known], known = vote & 0xFFFFFF, known + 1
        for _ in range(min(known, MOST_CANDIDATES)):
            best = named[0]
            for other in named[:known]:
                best = other if tally[other] > tally[best] else best
            pairs[count, 0], pairs[count, 1], tally[best], count = picture, best, 0, count + 1
        for vote in cast:
            if vote != NO_VOTE:
                tally[vote & 0xFFFFFF] = 0
    return pairs[:count]


def candidate_pairs(ours: Signatures, theirs: Signatures, report: Callable[[int, int], None]) -> Indices:
    """(pairs, 2) indices into each. If they are one array, a pair comes once, the lower index first."""
    same = ours is theirs
    if not len(ours) or not len(theirs):
        return np.empty((0, 2), np.intp)
    votes = np.full((*ours["keypoints"].shape, VOTES_EACH), NO_VOTE, np.int32)
    for done, rotation in enumerate(range(1, 64, 64 // SORTS)):
        report(done, SORTS)
        own = _sorted_keypoints(ours, rotation)
        _vote(*own, *(own if same else _sorted_keypoints(theirs, rotation)), same, votes)
        del own
    pairs = _elected(votes, len(theirs))
    return np.unique(np.sort(pairs), axis=0) if same else pairs
