"""Local scores in the form that GOBNILP and BLIP share.

3              the number of variables; then for each,
rain 2         its name and its number of parent sets; then for each,
-41.5 1 wind   a score, the number of parents, and their names
"""

import math
from collections.abc import Iterator, Sequence

from dagsmith.errors import DagsmithError
from dagsmith.runtime.files import PathLike, read_text

Listing = dict[str, list[tuple[float, tuple[str, ...]]]]  # Child to its (score, parents).


def format_jkl(listing: Listing, numbered: bool) -> tuple[str, list[str]]:
    """The text, and notes. With `numbered`, or names that are not single words, variables count
    from 0.
    """
    notes = []
    if not numbered and any(name.split() != [name] or name[0] == "#" for name in listing):
        numbered = True
        notes.append("A .jkl file cannot hold these names, so variables are numbered from 0.")
    label = {name: str(number) if numbered else name for number, name in enumerate(listing)}
    lines = [str(len(listing))]
    for child, sets in listing.items():
        lines.append(f"{label[child]} {len(sets)}")
        for score, parents in sets:
            lines.append(
                " ".join([repr(score), str(len(parents)), *map(label.__getitem__, parents)])
            )
    return "\n".join(lines) + "\n", notes


def read_jkl(path: PathLike) -> Listing:
    lines = _Lines(path)
    listing: Listing = {}
    mentioned: dict[str, int] = {}
    for _ in range(lines.count(lines.take("the number of variables", 1)[0])):
        child, n_sets = lines.take("a variable and its number of parent sets", 2)
        if child in listing:
            raise lines.error(f"{child!r} is listed twice")
        listing[child] = []
        for _ in range(lines.count(n_sets)):
            score, parents = _parent_set(lines, child)
            listing[child].append((score, parents))
            mentioned.update(dict.fromkeys(parents, lines.number))
    lines.finish()
    for name, number in mentioned.items():
        if name not in listing:
            lines.number = number
            raise lines.error(f"the parent {name!r} is not one of the variables")
    return listing


class _Lines:
    def __init__(self, path: PathLike) -> None:
        self.path, self.number = path, 0
        self._rows: Iterator[tuple[int, list[str]]] = (
            (number, words)
            for number, line in enumerate(read_text(path).splitlines(), 1)
            if (words := line.split()) and not words[0].startswith("#")
        )

    def take(self, what: str, length: int | None = None) -> Sequence[str]:
        self.number, words = next(self._rows, (self.number, []))
        if not words or length not in (None, len(words)):
            raise self.error(f"expected {what}" + ("" if words else ", but the file ends"))
        return words

    def count(self, word: str) -> int:
        if not (word.isdecimal() and len(word) < 12 and int(word) > 0):
            raise self.error(f"expected a number above 0, not {word!r}")
        return int(word)

    def finish(self) -> None:
        self.number, words = next(self._rows, (self.number, []))
        if words:
            raise self.error("there are more lines than the counts announce")

    def error(self, cause: str) -> DagsmithError:
        return DagsmithError(f"Cannot read '{self.path}', line {self.number}: {cause}.")


def _parent_set(lines: _Lines, child: str) -> tuple[float, tuple[str, ...]]:
    what = "a score, a number of parents and that many other variables"
    score, *rest = lines.take(what)
    parents = tuple(rest[1:])
    try:
        value = float(score)
    except ValueError:
        value = math.nan
    all_different = len({child, *parents}) == 1 + len(parents)
    if not (abs(value) < 1e100 and rest[:1] == [str(len(parents))] and all_different):
        raise lines.error(f"expected {what}")
    return value, parents
