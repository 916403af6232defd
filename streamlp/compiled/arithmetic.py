"""Cheap logarithms, decays and random numbers for the hot path."""

import numpy as np

from streamlp.compiled import Array, inline

_MANTISSA = np.float32(2**23)
_ONE_AS_BITS = np.float32(127 * 2**23)


@inline
def rough_log2(value: float) -> np.float32:
    """log₂ within 0.09, and monotone: a float's bits, read as an integer, are its logarithm."""
    return (np.float32(np.float32(value).view(np.int32)) - _ONE_AS_BITS) / _MANTISSA


@inline
def decay(age: float, half_life: float) -> np.float32:
    """2^(−age / half_life) within 0.2%, and exactly 1 at age 0."""
    halvings = min(np.float32(age) * np.float32(1 / half_life), np.float32(60))
    whole = np.int32(halvings)
    part = halvings - np.float32(whole)
    curve = np.float32(-0.6915) + part * (np.float32(0.2311) - part * np.float32(0.0396))
    return np.int32((127 - whole) << 23).view(np.float32) * (np.float32(1) + part * curve)


@inline
def inner(left: Array, right: Array) -> np.float32:
    total = np.float32(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@inline
def scramble(seed: np.uint64, counter: int) -> np.uint64:
    """The counter-th random number of a seed's stream (SplitMix64): no state to share or save."""
    bits = np.uint64(seed) + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def uniform(seed: np.uint64, counter: int) -> float:
    """`scramble` as a number in [0, 1)."""
    return np.int64(scramble(seed, counter) >> np.uint64(11)) * 2.0**-53


@inline
def count_bits(word: np.uint64) -> np.int64:
    """The number of set bits. LLVM knows this idiom, and emits one instruction for it."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    twos = np.uint64(0x3333333333333333)
    word = (word & twos) + ((word >> np.uint64(2)) & twos)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))
