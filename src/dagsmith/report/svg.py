"""A scene as SVG. It has no ids and no style sheet, so several can share a page."""

from collections.abc import Iterable
from html import escape

from dagsmith.report.scene import BOX, DASH, Box, Line, Point, Scene, Text, printable

_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


def format_svg(scene: Scene) -> str:
    width, height = f"{scene.width:.0f}", f"{scene.height:.0f}"
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{_escaped(scene.description)}" '
        'font-family="Helvetica, Arial, sans-serif">'
    )
    paper = f'<rect class="paper" width="{width}" height="{height}" fill="#fff"/>'
    shapes = [*map(_line, scene.lines), *map(_box, scene.boxes), *map(_text, scene.texts)]
    return "\n".join([opening, paper, *shapes, "</svg>\n"])


def _line(line: Line) -> str:
    colour, width, dashed = line.pen
    rest = f"{'C' if line.curved else 'L'}{_listed(line.points[1:])}" if line.points[1:] else ""
    dashes = f' stroke-dasharray="{DASH[0]:g} {DASH[1]:g}"' if dashed else ""
    shape = (
        f'<path d="M{_listed(line.points[:1])}{rest}" fill="none" stroke="{colour}" '
        f'stroke-width="{width:.2f}"{dashes}/>'
    )
    if line.tip is not None:
        shape += f'<polygon points="{_listed(line.head)}" fill="{colour}"/>'
    return _group("arc", line.title, shape) if line.title else shape


def _box(box: Box) -> str:
    frame = (
        f'<rect x="{box.x - box.width / 2:.1f}" y="{box.y - box.height / 2:.1f}" '
        f'width="{box.width:.1f}" height="{box.height:.1f}" rx="{BOX.corner:g}" '
        f'fill="{BOX.fill}" fill-opacity="{BOX.opacity}" stroke="{BOX.edge}"/>'
    )
    return _group("variable", box.name, frame + "".join(map(_text, box.texts)))


def _text(text: Text) -> str:
    return (
        f'<text x="{text.x:.1f}" y="{text.y:.1f}" text-anchor="{_ANCHORS[text.align]}" '
        f'font-size="{text.size:g}" fill="{text.colour}">{_escaped(text.text)}</text>'
    )


def _group(kind: str, title: str, shapes: str) -> str:
    return f'<g class="{kind}"><title>{_escaped(title)}</title>{shapes}</g>'


def _listed(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _escaped(text: str) -> str:
    return escape(printable(text))
