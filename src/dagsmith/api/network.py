"""What `fit` and `load` return."""

from dagsmith.api.drawing import Drawable
from dagsmith.graph.dag import Arc, Graph
from dagsmith.network.model import Model
from dagsmith.runtime.files import PathLike


class Network(Drawable):
    """A graph with a table of probabilities for each variable."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def graph(self) -> Graph:
        return self.model.graph

    @property
    def arcs(self) -> list[Arc]:
        return self.graph.arcs

    @property
    def undecided(self) -> list[Arc]:
        """The arcs whose direction learning left open. None, in a network from another tool."""
        return self.graph.undecided

    @property
    def states(self) -> dict[str, list[str]]:
        return dict(zip(self.model.names, map(list, self.model.states), strict=True))

    @property
    def notes(self) -> list[str]:
        return self.model.notes

    def save(self, path: PathLike) -> list[str]:
        """Write the format that the extension names. Returns notes on anything it had to change."""
        from dagsmith.api.saving import save

        return save(self, path)

    def __repr__(self) -> str:
        return f"<Network: {len(self.model.names)} variables, {len(self.arcs)} arcs>"
