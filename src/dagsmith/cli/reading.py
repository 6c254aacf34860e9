"""The options of every command that reads a table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from dagsmith.table.table import Table

Data = Annotated[str, Argument(metavar="DATA", help="A table, with a column for each variable.")]


@dataclass(frozen=True)
class Reading:
    column: Annotated[
        list[str] | None, Option(metavar="NAME", help="Use only these columns. Repeatable.")
    ] = None

    def learning(self) -> dict[str, Any]:
        """The keywords for `learn` and `score` that concern the data."""
        return {}

    def read(self, data: str) -> "Table":
        from dagsmith.table.read import read_table

        return read_table(data, columns=self.column)
