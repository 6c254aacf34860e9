"""Scored parent sets, for exchange with other programs."""

from dataclasses import dataclass, field

from dagsmith.errors import unknown_name
from dagsmith.formats.jkl import Listing, format_jkl, read_jkl
from dagsmith.runtime.files import PathLike, extension, replace_file


@dataclass(frozen=True, eq=False)
class ParentSets:
    """`sets` maps each variable to a list of (score, parents). `learn` takes one as its data."""

    sets: Listing = field(repr=False)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(map(len, self.sets.values()))

    def save(self, path: PathLike, *, numbered: bool = False) -> list[str]:
        """Write a .jkl file, and return notes. BLIP needs the variables `numbered`."""
        if extension(path) != ".jkl":
            raise unknown_name("extension", extension(path), [".jkl"], f"in '{path}'")
        text, notes = format_jkl(self.sets, numbered)
        replace_file(path, text)
        return notes


def read_parent_sets(path: PathLike) -> ParentSets:
    """Read a .jkl file."""
    return ParentSets(read_jkl(path))
