"""A bucket's keeper: a small group beside it, which takes the writes that would otherwise rewrite the bucket.

Spark places a group by the Murmur3 hash of its number, which its checkpoints fix for good, and calls a partition's
groups in ascending order. So a negative number with the bucket's hash comes before it, in the same task.
"""

import numpy as np
from numpy.typing import NDArray

_Words = NDArray[np.uint32]
_SEED = 42  # Spark's
_FIRST, _SECOND, _STEP = 0xCC9E2D51, 0x1B873593, 0xE6546B64  # Murmur3's


def keepers_of(buckets: NDArray[np.int64]) -> NDArray[np.int64]:
    """The hash takes a number's low word and then its high one. Set the high one, and solve for the low."""
    high = np.full(len(buckets), 2**32 - 1, np.uint32)
    wanted = _absorbed(buckets.astype(np.uint32)) ^ _scrambled(high)  # a bucket's own high word scrambles to 0
    scrambled = _rotated((wanted - np.uint32(_STEP)) * _inverse(5), 32 - 13) ^ np.uint32(_SEED)
    low = _rotated(scrambled * _inverse(_SECOND), 32 - 15) * _inverse(_FIRST)
    return low.astype(np.int64) - 2**32


def _absorbed(words: _Words) -> _Words:
    return _rotated(_scrambled(words) ^ np.uint32(_SEED), 13) * np.uint32(5) + np.uint32(_STEP)


def _scrambled(words: _Words) -> _Words:
    return _rotated(words * np.uint32(_FIRST), 15) * np.uint32(_SECOND)


def _rotated(words: _Words, bits: int) -> _Words:
    return words << np.uint32(bits) | words >> np.uint32(32 - bits)


def _inverse(factor: int) -> np.uint32:
    return np.uint32(pow(factor, -1, 2**32))
