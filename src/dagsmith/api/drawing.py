"""Draw results and networks."""


class Drawable:
    """Something with a `.graph`, which can be drawn."""
