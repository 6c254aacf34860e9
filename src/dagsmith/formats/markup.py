"""XML for the formats that use it: elements that know their line, and no entities."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from dagsmith.formats.scanner import check_nesting, fault

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
# XML has no way to write most control characters, and its readers trim or join white space.
_WORD = r"[^\s\x00-\x1f\ud800-\udfff\ufffe\uffff]+"
XML_TEXT = re.compile(rf"{_WORD}(?: {_WORD})*")


@dataclass
class Element:
    tag: str  # In lower case, without its namespace.
    attributes: dict[str, str]  # The keys are in lower case.
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def one(self, *tags: str) -> "Element":
        found = self.all(*tags)
        if len(found) != 1:
            raise fault(self.line, f"<{self.tag}> needs one <{tags[0]}>, and has {len(found)}.")
        return found[0]

    def others(self, *tags: str) -> Iterator[str]:
        """The tags of the children that are not among `tags`."""
        return (f"<{child.tag}>" for child in self.children if child.tag not in tags)

    def attribute(self, key: str) -> str:
        if key not in self.attributes:
            raise fault(self.line, f"<{self.tag}> needs the attribute {key!r}.")
        return self.attributes[key]


class _Builder:
    def __init__(self) -> None:
        self.open = [Element("document", {}, 1)]
        self.parser = DefusedXMLParser(target=self)
        self._expat = self.parser.parser

    @property
    def line(self) -> int:
        return self._expat.CurrentLineNumber

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        check_nesting(len(self.open), self.line)
        folded = {key.lower(): value for key, value in attributes.items()}
        element = Element(tag.rpartition("}")[2].lower(), folded, self.line)
        self.open[-1].children.append(element)
        self.open.append(element)

    def end(self, tag: str) -> None:
        self.open.pop()

    def data(self, text: str) -> None:
        self.open[-1].pieces.append(text)


def parse(contents: bytes, root: str) -> Element:
    builder = _Builder()
    try:
        builder.parser.feed(contents)
        builder.parser.close()
    except ParseError as error:
        inside = f", inside <{builder.open[-1].tag}>" if len(builder.open) > 1 else ""
        cause = f"The XML is malformed or cut short{inside}: {ErrorString(error.code)}."
        raise fault(error.position[0], cause) from error
    except DefusedXmlException as error:
        cause = "The file declares an XML entity. Entities are never expanded: write their text."
        raise fault(builder.line, cause) from error
    except (LookupError, ValueError) as error:
        raise fault(1, f"The file's encoding cannot be read ({error}). Use UTF-8.") from error
    found = builder.open[0].children[0]
    if found.tag != root:
        raise fault(found.line, f"Expected the element <{root}>, but found <{found.tag}>.")
    return found


def escape(text: str) -> str:
    """For an element's text, or an attribute in double quotes."""
    for mark, entity in (("&", "amp"), ("<", "lt"), (">", "gt"), ('"', "quot")):
        text = text.replace(mark, f"&{entity};")
    return text
