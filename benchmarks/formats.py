"""Loading network files, beside pyAgrum. The target: munin's BIF loads faster than in pyAgrum."""

import gzip
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import dagsmith as ds
from benchmarks.harness import SHARED, print_header, print_row, timed

NETWORKS = ("alarm", "pigs", "link", "pathfinder", "munin", "diabetes")
READ_BY_PYAGRUM = (".bif", ".bifxml", ".net")
OTHERS = (".json", ".xdsl", ".dsc", ".uai")


def main(networks: Sequence[str] = NETWORKS, converted: str = "munin") -> None:
    import pyagrum

    def beside(path: Path) -> list[str]:
        ours, network = timed(partial(ds.load, path))
        if path.suffix not in READ_BY_PYAGRUM:
            return [f"{ours:.3f}", "", ""]
        theirs, other = timed(partial(pyagrum.loadBN, str(path)))
        assert other.sizeArcs() == len(network.arcs)
        return [f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}"]

    with tempfile.TemporaryDirectory() as folder:
        print_header("BIF file", "Load (s)", "pyAgrum (s)", "Times faster")
        for name in networks:
            path = Path(folder, f"{name}.bif")
            path.write_bytes(gzip.decompress((SHARED / "networks" / f"{name}.bif.gz").read_bytes()))
            print_row(name, *beside(path))
        network = ds.load(SHARED / "networks" / f"{converted}.bif.gz")
        print_header(f"{converted} as", "Save (s)", "Load (s)", "pyAgrum (s)", "Times faster")
        for kind in READ_BY_PYAGRUM + OTHERS:
            path = Path(folder, f"saved{kind}")
            print_row(kind, f"{timed(partial(network.save, path))[0]:.3f}", *beside(path))
