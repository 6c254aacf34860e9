"""Phrases for notes and messages."""

from collections.abc import Iterable

_MOST_LISTED = 40


def listed(items: Iterable[str]) -> str:
    """Joined by commas. A note on a thousand columns points to `describe` for the rest."""
    items = list(items)
    if len(items) > _MOST_LISTED:
        items[_MOST_LISTED:] = [f"and {len(items) - _MOST_LISTED:,} more (see `dagsmith describe`)"]
    return ", ".join(items)


def quoted(names: Iterable[str]) -> str:
    return listed(map(repr, names))


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"
