"""Slides from Markdown, on the layouts of a deck."""

import copy
import io
from typing import Any

from buddy.office.errors import DocumentError
from buddy.office.markdown.source import Source
from buddy.office.markdown.spans import has_chinese, plain
from buddy.office.ooxml.package import Package
from buddy.office.ooxml.paint import POINT
from buddy.office.pptx import layout_check
from buddy.office.pptx import slide as stored
from buddy.office.pptx.box import Box
from buddy.office.pptx.create import panels, shapes
from buddy.office.pptx.create.arrangement import Slide, Table, Text, arrange, spread
from buddy.office.pptx.create.blocks import Block
from buddy.office.pptx.create.canvas import Canvas, Palette
from buddy.office.pptx.create.design import empty_deck
from buddy.office.pptx.create.fitting import INSET_X, TEXT_SIZES, height, largest_size
from buddy.office.pptx.create.outline import Line, Picture, Topic, topics
from buddy.office.pptx.create.runs import add_runs
from buddy.office.pptx.deck import Deck
from buddy.office.pptx.layouts import KEY_POINTS, best_layout, content_area, text_slots, title_of
from buddy.office.text.spans import Span

_TITLES, _FOR_TEXT = ("title", "ctrTitle"), ("obj", "body", "subTitle")
_LONGEST_SUBTITLE = 160
_TAKEAWAY, _GAP = 46, 12


def compose(source: Source) -> bytes:
    deck = empty_deck(source)
    if not add_slides(deck, source):
        raise DocumentError("The Markdown makes no slide. Start each one with a ## heading.", "bad_arguments")
    source.notes.append(f"It has {len(deck.slides)} slide(s).")
    data = _saved(deck)
    source.notes += filter(None, [layout_check.told(layout_check.check(Deck(data)))])
    return data


def _saved(deck: Any) -> bytes:
    deck.save(saved := io.BytesIO())
    return saved.getvalue()


def add_slides(deck: Any, source: Source, before: int = 0) -> int:
    """Add slides to a presentation that has none, and return how many. They are to follow `before` others."""
    builder = _Builder(deck, source)
    for number, topic in enumerate(topics(source), before):
        if topic.is_blank and not (topic.items or topic.notes):
            builder.blank()
        elif _is_divider(topic):
            builder.divider(topic, is_cover=not number)
        else:
            builder.content(topic)
    return len(deck.slides)


def _is_divider(topic: Topic) -> bool:
    lines = [plain(item.pieces) for item in topic.items if isinstance(item, Line) and not item.bullet]
    is_brief = len(lines) == len(topic.items) <= 3 and len("".join(lines)) <= _LONGEST_SUBTITLE
    return topic.is_major and is_brief


class _Builder:
    def __init__(self, deck: Any, source: Source) -> None:
        self._deck, self._source = deck, source
        package = Package(_saved(deck))
        layouts = (layout for master in deck.slide_masters for layout in master.slide_layouts)
        read = {stored.Slide(package, str(layout.part.partname)[1:]): layout for layout in layouts}
        if not (usable := [layout for layout in read if title_of(layout) and text_slots(layout)]):
            raise DocumentError("The deck has no layout with a title and text. Use another template.", "bad_arguments")
        usual = best_layout(usable, "content", 1)
        self._usual, self._body, self._palette = read[usual], content_area(usual), Palette.of(usual)
        self._cover, self._divider = (read[best_layout(usable, wanted, 1)] for wanted in ("cover", "divider"))
        self._blank = next((read[layout] for layout in read if not title_of(layout)), self._usual)
        self._key_points = next((read[layout] for layout in usable if layout.name == KEY_POINTS), None)

    def blank(self) -> None:
        _remove_empty(self._deck.slides.add_slide(self._blank))

    def divider(self, topic: Topic, *, is_cover: bool) -> None:
        slide = self._slide(self._cover if is_cover else self._divider, topic.title, topic.notes)
        holder = _placeholders(slide, _FOR_TEXT)[0]
        lines = [item.pieces for item in topic.items if isinstance(item, Line)]
        size = _smaller_size("\n".join(map(plain, lines)), holder, 24)
        for number, pieces in enumerate(lines):
            frame = holder.text_frame
            add_runs(frame.add_paragraph() if number else frame.paragraphs[0], pieces, size)
        _remove_empty(slide)

    def content(self, topic: Topic) -> None:
        layout, body, pages = self._as_key_points(topic) or self._as_usual(topic)
        room, foot = _room(topic, body)
        continued = topic.title and topic.title + ("（续）" if has_chinese(topic.title) else " (continued)")
        for number, page in enumerate(pages):
            slide = self._slide(layout, continued if number else topic.title, [] if number else topic.notes)
            self._fill(canvas := Canvas(slide, self._palette), page)
            if topic.takeaway and page is pages[-1]:
                panels.takeaway(canvas, topic.takeaway, Box(room.left, room.bottom + _GAP, room.width, _TAKEAWAY))
            if topic.footnote:
                panels.footnote(canvas, topic.footnote, foot)
            _remove_empty(slide)
            for marginal in _placeholders(layout, ("sldNum", "ftr")):
                if marginal.text_frame.text:
                    added = copy.deepcopy(marginal.element)
                    added.nvSpPr.cNvPr.id = max(shape.shape_id for shape in (marginal, *slide.shapes)) + 1
                    slide.shapes.element.insert_element_before(added, "p:extLst")
        if pages[1:]:
            self._source.notes.append(f"{topic.title!r} takes {len(pages)} slides.")

    def _as_usual(self, topic: Topic) -> tuple[Any, Box, list[Slide]]:
        """Return the layout, its box for content, and the slides."""
        return self._usual, self._body, list(arrange(topic.items, _room(topic, self._body)[0]))

    def _as_key_points(self, topic: Topic) -> tuple[Any, Box, list[Slide]] | None:
        """Put a few short points on the layout that has its title beside them, since they would not fill another."""
        lines = [item for item in topic.items if isinstance(item, Line)]
        if self._key_points is None or not (topic.title and lines and lines == topic.items):
            return None
        room, _ = _room(topic, body := _box(_placeholders(self._key_points, _FOR_TEXT)[0]))
        size = largest_size(lines, room.width, room.height, TEXT_SIZES[:3])
        return (self._key_points, body, [[spread(Text(lines, size, room), 1.3)]]) if size else None

    def _fill(self, canvas: Canvas, page: Slide) -> None:
        slide = canvas.slide
        free = _placeholders(slide, _FOR_TEXT)[:1]
        body = _box(free[0])
        for part in page:
            if isinstance(part, Text):
                shapes.add_text(slide, part, free.pop() if free else None, body, self._palette)
            elif isinstance(part, Table):
                shapes.add_table(slide, part, self._palette)
            elif isinstance(part.figure, Picture):
                shapes.add_picture(slide, part.figure, part.box)
            elif isinstance(part.figure, Block):
                panels.draw(canvas, part.figure, part.box)
            else:
                shapes.add_chart(slide, part.figure, part.box)

    def _slide(self, layout: Any, title: str, notes: list[str]) -> Any:
        slide = self._deck.slides.add_slide(layout)
        holder = _placeholders(slide, _TITLES)[0]
        size = _smaller_size(title, holder, _title_size(layout))
        add_runs(holder.text_frame.paragraphs[0], [Span(title.replace("\n", " "))], size)
        if notes and (frame := slide.notes_slide.notes_text_frame) is not None:
            frame.text = "\n".join(notes).strip()
        return slide


def _room(topic: Topic, body: Box) -> tuple[Box, Box]:
    """Return what is left for the content above a topic's takeaway and footnote, and the footnote's box."""
    foot = min(height(plain(topic.footnote), 11, body.width) + 6, body.height / 4) if topic.footnote else 0
    taken = foot + (_TAKEAWAY + _GAP) * bool(topic.takeaway)
    return body._replace(height=body.height - taken), body.below(body.height - foot)


def _placeholders(page: Any, roles: tuple[str, ...]) -> list[Any]:
    """Return the placeholders with these roles, the largest first."""
    found = [shape for shape in page.placeholders if shape.element.ph.get("type", "obj") in roles]
    return sorted(found, key=_area, reverse=True) if found[1:] else found


def _area(shape: Any) -> float:
    return (box := _box(shape)).width * box.height


def _box(shape: Any) -> Box:
    return Box(*((side or 0) / POINT for side in (shape.left, shape.top, shape.width, shape.height)))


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
