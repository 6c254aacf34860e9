"""Keep a spreadsheet from running a label in a CSV export as a formula."""

import re

# Apostrophes in front count too, so that a label which looks escaped comes back as it was.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_HARMLESS = re.compile(r"'*[+-](?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)?")


def escape_cell(text: str) -> str:
    """Put an apostrophe before what could be a formula. Numbers and a plain + or - stay."""
    return f"'{text}" if _looks_like_formula(text) else text


def unescape_cell(text: str) -> str:
    """Undo `escape_cell`."""
    return text[1:] if text.startswith("'") and _looks_like_formula(text) else text


def _looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text)
