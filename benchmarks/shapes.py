"""Awkward shapes of table: the time of each heuristic, and how closely a time limit is kept.

python -m benchmarks shapes [SHAPE]...
"""

import multiprocessing
import time

import numpy as np
import polars as pl

import dagsmith as ds
from benchmarks.harness import isolated, print_header, print_row, sample_path
from dagsmith.network.generator import random_network

METHODS = ["auto", "hc", "tabu", "ges", "chow-liu", "mmhc", "pc"]
LIMIT = 1.0
SECONDS_ALLOWED = 40


def drawn(variables: int, arcs: int, rows: int, most_states: int = 3) -> pl.DataFrame:
    return ds.Network(random_network(variables, arcs, most_states=most_states)).sample(rows)


def near_duplicates() -> pl.DataFrame:
    rng = np.random.default_rng(0)
    flipped = rng.integers(2, size=(5000, 1)) ^ (rng.random((5000, 40)) < 0.02)
    return pl.DataFrame(flipped)


SHAPES = {
    "50-rows": lambda: drawn(40, 60, 50),
    "1M-rows": lambda: drawn(40, 60, 1_000_000),
    "2000-columns": lambda: drawn(2000, 2500, 200),
    "100-states": lambda: drawn(30, 14, 20_000, 100),
    "dense": lambda: drawn(30, 130, 50_000, 2),
    "near-duplicates": near_duplicates,
    "diabetes": lambda: sample_path("diabetes"),
    "pathfinder": lambda: sample_path("pathfinder"),
    "munin1": lambda: sample_path("munin1"),
}


def measure(shape: str, method: str) -> str:
    table = ds.read_table(SHAPES[shape](), na=[], discrete=True)
    ds.learn(drawn(30, 40, 300), method)  # Loads the compiled kernels.
    seconds = ds.learn(table, method).seconds
    if seconds < 2 * LIMIT:
        return f"{seconds:.2f}"
    start = time.perf_counter()
    ds.learn(table, method, time_limit=LIMIT)
    return f"{seconds:.1f} ({time.perf_counter() - start:.1f})"


def main(*shapes: str) -> None:
    print(f"Seconds on all cores. In brackets: the seconds taken under a limit of {LIMIT:g}.")
    print_header("Shape", *METHODS)
    for shape in shapes or SHAPES:
        cells = []
        for method in METHODS:
            try:
                cells.append(isolated(measure, shape, method, limit=SECONDS_ALLOWED)[0])
            except multiprocessing.TimeoutError:
                cells.append(f"over {SECONDS_ALLOWED}")
        print_row(shape, *cells)
