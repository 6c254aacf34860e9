"""The default method on the standard samples and on other seeds and sizes.

python -m benchmarks quality [ROWS:SEED]...
"""

import dagsmith as ds
from benchmarks.harness import isolated, print_header, print_row, sample_path, timed, true_arcs

PROVABLE = ["child", "insurance", "water", "mildew", "alarm", "barley", "hailfinder", "hepar2"]
LARGE = ["win95pts", "andes", "pigs", "link", "munin"]


def measure(network: str, rows: int, seed: int) -> list[str]:
    ds.learn(sample_path("insurance", 500))  # Loads the compiled kernels.
    table = ds.read_table(sample_path(network, rows, seed), na=[])
    seconds, found = timed(lambda: ds.learn(table), runs=1)
    if network in PROVABLE:
        against, other = "optimum at 3 parents", ds.learn(table, "exact", max_parents=3).score
    else:
        against, other = "true graph", ds.score(table, true_arcs(network))
    shd = ds.compare(found, true_arcs(network)).shd
    return [f"{seconds:.2f}", f"{found.score:,.2f}", f"{found.score - other:+,.2f}", against, shd]


def main(*draws: str) -> None:
    for draw in draws or ["5000:1"]:
        rows, seed = map(int, draw.split(":"))
        print_header(f"{rows:,} rows, seed {seed}", "Seconds", "BIC", "Lead", "Over", "SHD", "MB")
        for network in PROVABLE + LARGE:
            cells, peak = isolated(measure, network, rows, seed)
            print_row(network, *cells, f"{peak:.0f}")
