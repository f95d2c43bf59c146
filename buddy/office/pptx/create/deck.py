"""Slides from Markdown, on the layouts of a deck."""

import copy
import io
from typing import Any

from buddy.office.errors import DocumentError
from buddy.office.markdown.source import Source
from buddy.office.markdown.spans import has_chinese, plain
from buddy.office.pptx.create import shapes
from buddy.office.pptx.create.arrangement import Box, Slide, Table, Text, arrange
from buddy.office.pptx.create.design import empty_deck
from buddy.office.pptx.create.fitting import INSET_X, height
from buddy.office.pptx.create.outline import Line, Picture, Topic, topics
from buddy.office.text.spans import Span

_TITLES, _FOR_TEXT = ("title", "ctrTitle"), ("obj", "body", "subTitle")
_LONGEST_SUBTITLE = 160


def compose(source: Source) -> bytes:
    deck = empty_deck(source)
    if not add_slides(deck, source):
        raise DocumentError("The Markdown makes no slide. Start each one with a ## heading.", "bad_arguments")
    source.notes.append(f"It has {len(deck.slides)} slide(s).")
    deck.save(saved := io.BytesIO())
    return saved.getvalue()


def add_slides(deck: Any, source: Source, before: int = 0) -> int:
    """Add slides to a presentation that has none, and return how many. They are to follow `before` others."""
    builder = _Builder(deck, source, before)
    for number, topic in enumerate(topics(source), before):
        if _is_divider(topic):
            builder.divider(topic, "secHead" if number else "title")
        else:
            builder.content(topic)
    return len(deck.slides)


def _is_divider(topic: Topic) -> bool:
    lines = [plain(item.pieces) for item in topic.items if isinstance(item, Line) and not item.bullet]
    is_brief = len(lines) == len(topic.items) <= 3 and len("".join(lines)) <= _LONGEST_SUBTITLE
    return topic.is_major and is_brief


class _Builder:
    def __init__(self, deck: Any, source: Source, before: int) -> None:
        self._deck, self._source, self._before = deck, source, before
        layouts = [layout for master in deck.slide_masters for layout in master.slide_layouts]
        usable = [layout for layout in layouts if _placeholders(layout, _TITLES) and _placeholders(layout, _FOR_TEXT)]
        if not usable:
            raise DocumentError("The deck has no layout with a title and text. Use another template.", "bad_arguments")
        self._by_type = {layout.element.get("type"): layout for layout in reversed(usable)}
        self._usual = self._by_type.get("obj") or max(usable, key=lambda one: _area(_placeholders(one, _FOR_TEXT)[0]))
        self._first = usable[0]
        self._body = _box(_placeholders(self._usual, _FOR_TEXT)[0])

    def divider(self, topic: Topic, kind: str) -> None:
        slide = self._slide(self._by_type.get(kind, self._first), topic.title, topic.notes)
        holder = _placeholders(slide, _FOR_TEXT)[0]
        lines = [item.pieces for item in topic.items if isinstance(item, Line)]
        size = _smaller_size("\n".join(map(plain, lines)), holder, 24)
        for number, pieces in enumerate(lines):
            frame = holder.text_frame
            shapes.add_runs(frame.add_paragraph() if number else frame.paragraphs[0], pieces, size)
        _remove_empty(slide)

    def content(self, topic: Topic) -> None:
        pages = list(arrange(topic.items, self._body))
        continued = topic.title and topic.title + ("（续）" if has_chinese(topic.title) else " (continued)")
        for number, page in enumerate(pages):
            slide = self._slide(self._usual, continued if number else topic.title, [] if number else topic.notes)
            self._fill(slide, page)
            _remove_empty(slide)
            for marginal in _placeholders(self._usual, ("sldNum", "ftr")):
                if marginal.text_frame.text:
                    added = copy.deepcopy(marginal.element)
                    added.nvSpPr.cNvPr.id = max(shape.shape_id for shape in (marginal, *slide.shapes)) + 1
                    slide.shapes.element.insert_element_before(added, "p:extLst")
        if pages[1:]:
            self._source.notes.append(f"{topic.title!r} takes {len(pages)} slides.")

    def _fill(self, slide: Any, page: Slide) -> None:
        free = _placeholders(slide, _FOR_TEXT)[:1]
        for part in page:
            if isinstance(part, Text):
                shapes.add_text(slide, part, free.pop() if free else None, self._body)
            elif isinstance(part, Table):
                shapes.add_table(slide, part)
                if part.box.height > self._body.height:
                    number = self._before + len(self._deck.slides)
                    self._source.notes.append(f"A table's row runs off slide {number}. Shorten it.")
            elif isinstance(part.figure, Picture):
                shapes.add_picture(slide, part.figure, part.box)
            else:
                shapes.add_chart(slide, part.figure, part.box)

    def _slide(self, layout: Any, title: str, notes: list[str]) -> Any:
        slide = self._deck.slides.add_slide(layout)
        holder = _placeholders(slide, _TITLES)[0]
        size = _smaller_size(title, holder, _title_size(layout))
        shapes.add_runs(holder.text_frame.paragraphs[0], [Span(title.replace("\n", " "))], size)
        if notes and (frame := slide.notes_slide.notes_text_frame) is not None:
            frame.text = "\n".join(notes).strip()
        return slide


def _placeholders(page: Any, roles: tuple[str, ...]) -> list[Any]:
    """Return the placeholders with these roles, the largest first."""
    found = [shape for shape in page.placeholders if shape.element.ph.get("type", "obj") in roles]
    return sorted(found, key=_area, reverse=True) if found[1:] else found


def _area(shape: Any) -> float:
    return (box := _box(shape)).width * box.height


def _box(shape: Any) -> Box:
    return Box(*((side or 0) / 12700 for side in (shape.left, shape.top, shape.width, shape.height)))


def _title_size(layout: Any) -> int:
    own = _placeholders(layout, _TITLES)[0].element.xpath(".//a:lvl1pPr/a:defRPr/@sz")
    sizes = own or layout.slide_master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr/a:defRPr/@sz")
    return int(sizes[0]) // 100 if sizes else 44


def _smaller_size(text: str, holder: Any, usual: int) -> int | None:
    """Return a font size at which the text fits, or None if it does at the layout's own size."""
    box = _box(holder)
    sizes = range(usual, 11, -2)
    size = next((size for size in sizes if height(text, size, (box.width - 2 * INSET_X) * 0.95) <= box.height), 12)
    return None if size == usual else size


def _remove_empty(slide: Any) -> None:
    for shape in list(slide.placeholders):
        if not (shape.has_text_frame and shape.text_frame.text):
            shape.element.getparent().remove(shape.element)
