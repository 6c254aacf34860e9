import json
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings
from made import oracle

from dagsmith.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def standard_sample(tmp_path_factory):
    """The path of a CSV sample of one of the standard networks."""
    folder = tmp_path_factory.mktemp("samples")

    def path_of(network, rows=5000, seed=1):
        path = folder / f"{network}-{rows}-{seed}.csv"
        if not path.exists():
            oracle().sample(network, rows, seed, path)
        return path

    return path_of


class Ended(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command line in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["dagsmith", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Ended(stop.value.code, *capsys.readouterr())

    return run
