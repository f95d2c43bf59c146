"""What each slide says, before any of it is measured."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from markdown_it.tree import SyntaxTreeNode

from buddy.office.markdown.charts import ChartBlock, chart, is_chart
from buddy.office.markdown.grids import Grid, grid
from buddy.office.markdown.parser import parse
from buddy.office.markdown.source import Source
from buddy.office.markdown.spans import ems, plain, spans
from buddy.office.pptx.create.blocks import MOST_ENTRIES, Block, block
from buddy.office.text.spans import Look, Span

_NOTES = re.compile(r"Notes?[:：]\s*")
_STANDS_ALONE = re.compile(r"(?ms)^```.*?^```|^(?=(?:Notes|Sources?|(?:数据|资料)?来源)[:：]|---+[ \t\r]*$)")
_AS_READ = re.compile(r"^Slide \d+(?:: |$)")
_SOURCE = re.compile(r"(?:Sources?|(?:数据|资料)?来源)[:：]")
_DEEPEST, _LONGEST_TAKEAWAY = 4, 100


@dataclass(frozen=True)
class Line:
    pieces: list[Span]
    level: int = 0
    bullet: bool = False
    number: int | None = None
    is_heading: bool = False


@dataclass(frozen=True)
class Picture:
    data: bytes
    description: str
    caption: str


Figure = Picture | ChartBlock | Grid | Block


@dataclass
class Topic:
    """What stands under one title. It may take several slides."""

    title: str = ""
    is_major: bool = False
    is_blank: bool = False
    """Its heading has no text, which asks for a slide with no title."""
    items: list[Line | Figure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    takeaway: list[Span] = field(default_factory=list)
    footnote: list[Span] = field(default_factory=list)


def topics(source: Source) -> list[Topic]:
    # Without a blank line before it, a marker would be part of the bullet or the table above.
    blocks = parse(_STANDS_ALONE.sub(lambda found: found[0] or "\n", source.text)).children
    found = [Topic()]
    for node in blocks:
        topic = found[-1]
        if node.type == "hr":
            found.append(Topic())
        elif node.type == "heading" and (node.tag in ("h1", "h2") or topic == Topic()):
            found.append(Topic(_AS_READ.sub("", plain(spans(node))), node.tag == "h1", is_blank=not spans(node)))
        elif node.type == "paragraph" and (text := plain(spans(node))).startswith(("Notes:", "Notes：")):
            topic.notes.append(_NOTES.sub("", text, 1))
        elif node.type == "paragraph" and _is_remark(topic) and _SOURCE.match(text):
            topic.footnote += [*[Span(" ")] * bool(topic.footnote), *spans(node)]
        elif node.type == "blockquote" and _is_remark(topic) and not topic.takeaway and _is_one_sentence(node):
            topic.takeaway = spans(node)
        else:
            for item in _items(node, source, 0):
                if topic.notes and isinstance(item, Line):
                    topic.notes.append(plain(item.pieces))
                else:
                    topic.items.append(item)
    return [topic for topic in found if topic.title or topic.is_blank or topic.items or topic.notes]


def _is_remark(topic: Topic) -> bool:
    """Tell whether what comes now follows a slide's content, so that it can stand at its foot."""
    return bool(topic.items) and not topic.notes and not topic.is_major


def _is_one_sentence(quote: SyntaxTreeNode) -> bool:
    is_text = [child.type for child in quote.children] == ["paragraph"]
    return (
        is_text and ems(plain(spans(quote))) < _LONGEST_TAKEAWAY and not any(one.look.picture for one in spans(quote))
    )


def _items(node: SyntaxTreeNode, source: Source, level: int) -> Iterator[Line | Figure]:
    match node.type:
        case "heading":
            yield Line([Span(text, look._replace(bold=True)) for text, look in spans(node)], is_heading=True)
        case "paragraph":
            yield from _paragraph(node, source, Line([], min(level, _DEEPEST)))
        case "bullet_list" | "ordered_list":
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                look = Line([], min(level, _DEEPEST), True, number if node.type == "ordered_list" else None)
                for child in item.children:
                    leads = child is item.children[0] and child.type == "paragraph"
                    yield from _paragraph(child, source, look) if leads else _items(child, source, level + 1)
        case "table":
            yield grid(node)
        case "fence" if is_chart(node):
            yield chart(node)
        case "fence" if node.info.split() == ["chart", "table"]:
            yield (drawn := chart(node))
            rows = [[[Span(text)] if text else [] for text in row] for row in drawn.rows]
            yield Grid(rows, ["left", *["right"] * len(drawn.table.columns)])
        case "fence" if node.info.strip() in MOST_ENTRIES:
            yield from block(node).pages()
        case "fence" | "code_block":
            yield from (Line([Span(text or " ", Look(code=True))]) for text in node.content.splitlines())
        case _:
            for child in node.children:
                yield from _items(child, source, level)


def _paragraph(node: SyntaxTreeNode, source: Source, look: Line) -> Iterator[Line | Picture]:
    text, pictures = [], []
    for piece in spans(node):
        if piece.look.picture and (data := source.picture(piece.look.picture)):
            pictures.append(Picture(data, piece.look.picture.description, piece.look.picture.caption))
        else:
            text.append(piece)
    while text and text[-1].text.isspace():
        text.pop()
    if text:
        yield replace(look, pieces=text)
    yield from pictures
