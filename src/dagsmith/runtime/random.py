"""Random numbers, also inside kernels. Each task owns a stream, so threads cannot matter."""

import numpy as np

from dagsmith.runtime.jit import inlined


def task_generator(seed: int, task: tuple[int, ...]) -> np.random.Generator:
    """The generator of the task with these numbers, independent of every other task's."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=task))


def new_stream(generator: np.random.Generator) -> np.ndarray:
    """uint64 (1,): the state of a stream."""
    return generator.integers(2**64, size=1, dtype=np.uint64)


@inlined
def random_bits(stream: np.ndarray) -> int:
    """63 random bits, by SplitMix64 (Steele, Lea and Flood 2014)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@inlined
def random_fraction(stream: np.ndarray) -> float:
    """Uniform on [0, 1)."""
    return (random_bits(stream) >> 10) * 2.0**-53


@inlined
def random_below(stream: np.ndarray, stop: int) -> int:
    """Uniform on 0 to stop - 1."""
    return int(random_fraction(stream) * stop)
