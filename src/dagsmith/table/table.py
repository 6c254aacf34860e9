"""A table of discrete variables."""

from dataclasses import dataclass, field

import numpy as np

from dagsmith.table.sample import Sample


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of labels, ready to learn from. `read_table` makes one."""

    names: list[str]  # In the user's order.
    states: dict[str, list[str]] = field(repr=False)
    codes: np.ndarray = field(repr=False)  # uint16 (n_variables, n_rows), by sorted name
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return self.codes.shape[1]

    @property
    def sorted_names(self) -> list[str]:
        """The order of `codes` and of every index in the engine, whatever the file's order."""
        return sorted(self.names)

    def sample(self) -> Sample:
        n_states = [len(self.states[name]) for name in self.sorted_names]
        return Sample(self.codes, np.array(n_states, np.int64))
