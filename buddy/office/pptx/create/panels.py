"""How each kind of block is laid out in its box."""

import re
from collections.abc import Callable, Sequence

from buddy.office.markdown.spans import ems, plain
from buddy.office.pptx.box import Box
from buddy.office.pptx.create.blocks import Block, Entry
from buddy.office.pptx.create.canvas import PADDING, UNIT_SIZE, Canvas, Words, widest_word, words_height
from buddy.office.text.spans import Span

_GAP, _BAR = 16, 4
_SCALES = (1.2, 1.1, 1, 0.9, 0.8, 0.72, 0.64)
_WITH_UNIT = re.compile(r"(.*\d) ?([\u3400-\u9fff]{1,4})")
_LONGEST_FIGURE = 9
"""In ems."""
_BOLD = 1.2
"""How much wider than `ems` bold digits are in the widest fonts, which may stand in for the theme's."""


def draw(canvas: Canvas, block: Block, box: Box) -> None:
    _KINDS[block.kind](canvas, block.entries, box)


def _fitted(texts: Sequence[Sequence[Words]], room: Box, largest: float = _SCALES[0]) -> list[list[Words]]:
    """Return the texts of like panels at the largest scale at which each fits the room, with no word cut in two."""
    for scale in (scale for scale in _SCALES if scale <= largest):
        scaled = [[words.scaled(scale) for words in text] for text in texts]
        if all(widest_word(text) <= room.width and words_height(text, room.width) <= room.height for text in scaled):
            break
    return scaled


def _tallest(texts: Sequence[Sequence[Words]], width: float) -> float:
    return max(words_height(text, width) for text in texts)


def _field(entry: Entry, number: int) -> list[Span]:
    return entry[number] if number < len(entry) else []


def _figures(fields: Sequence[list[Span]], width: float, largest: float, colour: str) -> list[Words]:
    """Return big figures in the size at which each stays on one line. A Chinese unit, such as 万元, is set smaller."""
    texts = [plain(field) for field in fields]
    parts = [(found[1], found[2]) if (found := _WITH_UNIT.fullmatch(text)) else (text, "") for text in texts]
    widest = max(1, *(ems(figure) * _BOLD + (ems(unit) + bool(unit)) * UNIT_SIZE for figure, unit in parts))
    size = max(min(largest, int(width / widest)), 12)
    return [Words([Span(figure)] * bool(figure), size, colour, True, unit=unit) for figure, unit in parts]


def _cards(canvas: Canvas, entries: list[Entry], box: Box) -> None:
    seconds = [plain(_field(entry, 1)) for entry in entries]
    has_figures = all(ems(text) <= _LONGEST_FIGURE for text in seconds) and any(map(re.compile(r"\d").search, seconds))
    is_strip, count = box.height < 180, len(entries)
    rows = 1 if is_strip or count < 4 or (count == 4 and (box.height < 260 or (has_figures and box.width > 800))) else 2
    across = -(-count // rows)
    cells = [cell for row in box.rows(rows, _GAP) for cell in row.columns(across, _GAP)]
    if count < len(cells):  # the last row shares its width out
        cells[across:] = box.rows(rows, _GAP)[1].columns(count - across, _GAP)
    (_figure_cards if has_figures else _text_cards)(canvas, entries, cells)


def _figure_cards(canvas: Canvas, entries: list[Entry], cells: list[Box]) -> None:
    palette, padding = canvas.palette, (PADDING + 4 * (cells[0].width > 240), 6)
    room, is_tall = cells[0].inset(*padding), cells[0].height > 240
    largest = 66 if is_tall else 48 if room.height > 130 else 36
    figures = _figures([_field(entry, 1) for entry in entries], room.width, largest, palette.accent)
    if not is_tall:
        texts = [
            [Words(entry[0], 17, palette.heading, True), figure, *(Words(note, 15) for note in entry[2:])]
            for entry, figure in zip(entries, figures, strict=True)
        ]
        for cell, text in zip(cells, _fitted(texts, room, 1), strict=True):
            canvas.tinted(cell, text, anchor="ctr", padding=padding)
            canvas.panel(cell._replace(width=_BAR), fill=palette.accent)
        return
    head, foot = 58, cells[0].height * 0.32 if any(entry[2:] for entry in entries) else 0
    labels = _fitted([[Words(entry[0], 20, palette.on_deep, True)] for entry in entries], room._replace(height=head), 1)
    notes = _fitted(
        [[Words(note, 18, gap=4) for note in entry[2:]] for entry in entries], room._replace(height=foot - 24)
    )
    for cell, figure, label, note in zip(cells, figures, labels, notes, strict=True):
        canvas.panel(
            cell._replace(height=head), label, fill=palette.deep, align="ctr", anchor="ctr", padding=(PADDING, 0)
        )
        middle = cell.below(head)._replace(height=cell.height - head - foot)
        canvas.tinted(middle, [figure], align="ctr", anchor="ctr", padding=padding)
        if foot:
            canvas.tinted(bottom := cell.below(cell.height - foot), note, align="ctr", anchor="ctr", padding=padding)
            canvas.line(bottom._replace(height=0).inset(padding[0], 0), palette.accent, 1, 0.4)


def _text_cards(canvas: Canvas, entries: list[Entry], cells: list[Box]) -> None:
    palette, padding, is_tall = canvas.palette, (PADDING + 6, 8), cells[0].height > 240
    texts = [
        [
            Words([Span(f"{number:02}")] * is_tall, 40, palette.accent, True),
            Words(entry[0], 21, palette.heading, True, 10),
        ]
        + [Words(field, 17, gap=8) for field in entry[1:]]
        for number, entry in enumerate(entries, 1)
    ]
    fitted = _fitted(texts, room := cells[0].inset(*padding))
    # All start at one height, which centres the longest.
    above = max((cells[0].height - _tallest(fitted, room.width)) * 0.55, padding[1])
    for cell, text in zip(cells, fitted, strict=True):
        canvas.tinted(cell, text, padding=(padding[0], above))
        canvas.panel(cell._replace(**{"height" if is_tall else "width": _BAR}), fill=palette.accent)


def _steps(canvas: Canvas, entries: list[Entry], box: Box) -> None:
    palette, cells = canvas.palette, box.columns(len(entries), 10)
    is_short = all(len(entry) <= 2 for entry in entries) and sum(
        ems(plain(_field(entry, 1))) for entry in entries
    ) < 24 * len(entries)
    if any(entry[1:] for entry in entries) and is_short and box.height / len(entries) >= 50 and entries[2:]:
        _steps_in_rows(canvas, entries, box)
        return
    has_details = any(entry[1:] for entry in entries)
    head = min(76 if has_details else 190, box.height * (0.35 if has_details else 1))
    point = min(head, cells[0].width) * 0.28
    texts = [
        [
            Words([Span(str(number))] * (not has_details), 36, palette.on_accent, True),
            Words(entry[0], 20, palette.on_accent, True),
        ]
        for number, entry in enumerate(entries, 1)
    ]
    names = _fitted(texts, Box(0, 0, cells[0].width - point * 1.4 - 8, head - 4), 1 if has_details else 1.2)
    bodies = _fitted(
        [
            [Words([Span(f"{number:02}")], 28, palette.accent, True), *_points(entry[1:], 17)]
            for number, entry in enumerate(entries, 1)
        ],
        cells[0].below(head + 10).inset(PADDING, PADDING),
    )
    arrows = box._replace(height=head) if has_details else box.centred(box.width, head)
    for number, (arrow, name) in enumerate(zip(arrows.columns(len(entries), 8 - point), names, strict=True)):
        preset = "chevron" if number else "homePlate"
        canvas.panel(arrow, name, fill=palette.accent, preset=preset, align="ctr", anchor="ctr", padding=(2, 2))
    if has_details:
        _spread_over([cell.below(head + 10) for cell in cells], bodies, canvas)


def _spread_over(cells: list[Box], texts: list[list[Words]], canvas: Canvas) -> None:
    """Put each text on a panel, with its paragraphs as far apart as the longest text allows."""
    room = cells[0].inset(PADDING, PADDING)
    spread = max(min((room.height - _tallest(texts, room.width)) / (max(map(len, texts)) + 0.5), 48), 0)
    for cell, text in zip(cells, texts, strict=True):
        spaced = [words._replace(gap=words.gap + spread) for words in text]
        canvas.tinted(cell, spaced, padding=(PADDING, PADDING + spread * 0.75))


def _steps_in_rows(canvas: Canvas, entries: list[Entry], box: Box) -> None:
    """Draw steps that have little to say one under another, since tall columns would stand empty."""
    palette, rows, width = canvas.palette, box.rows(len(entries), 10), box.width * 0.33
    point = rows[0].height * 0.28
    names = [
        [Words([Span(f"{number}   "), *entry[0]], 20, palette.on_accent, True)]
        for number, entry in enumerate(entries, 1)
    ]
    names = _fitted(names, Box(0, 0, width - point - 2 * PADDING, rows[0].height - 4))
    details = _fitted([[Words(_field(entry, 1), 18)] for entry in entries], rows[0].beside(width).inset(PADDING + 8, 2))
    for row, name, detail in zip(rows, names, details, strict=True):
        canvas.tinted(row.beside(width + 6), detail, anchor="ctr", padding=(PADDING + 4, 2))
        canvas.panel(
            row._replace(width=width), name, fill=palette.accent, preset="homePlate", anchor="ctr", padding=(PADDING, 2)
        )


def _points(fields: Sequence[list[Span]], size: int, gap: float = 10) -> list[Words]:
    return [Words(field, size, gap=gap, bullet=len(fields) > 1) for field in fields]


def _columns(canvas: Canvas, entries: list[Entry], box: Box) -> None:
    palette, cells, head = canvas.palette, box.columns(len(entries), _GAP), min(56, box.height / 4)
    heads = [[Words(entry[0], 20, palette.on_deep, True)] for entry in entries]
    heads = _fitted(heads, cells[0]._replace(height=head).inset(PADDING, 0), 1.1)
    bodies = _fitted([_points(entry[1:], 18) for entry in entries], cells[0].below(head).inset(PADDING, PADDING))
    for cell, heading in zip(cells, heads, strict=True):
        canvas.panel(cell._replace(height=head), heading, fill=palette.deep, anchor="ctr", padding=(PADDING, 0))
    _spread_over([cell.below(head) for cell in cells], bodies, canvas)


def _number(canvas: Canvas, entries: list[Entry], box: Box) -> None:
    palette, [entry], room = canvas.palette, entries, box.inset(2 * PADDING, PADDING)
    text = [
        *_figures(entry[:1], room.width, 130, palette.on_deep),
        Words(_field(entry, 1), 28 if box.width > 500 else 22, palette.on_deep, True),
        *(Words(note, 18, palette.on_deep, gap=12) for note in entry[2:]),
    ]
    canvas.panel(
        box, _fitted([text], room, 1)[0], fill=palette.deep, align="ctr", anchor="ctr", padding=(2 * PADDING, PADDING)
    )
    canvas.panel(box.below(box.height - 2 * _BAR), fill=palette.accent)


def _timeline(canvas: Canvas, entries: list[Entry], box: Box) -> None:
    """Draw a line with a card at each date. Where there are many, the cards stand above and below it in turn."""
    palette, count, dot, stem = canvas.palette, len(entries), 16, 26
    alternates = count > 3 and box.height > 260
    width = min(2 * box.width / (count + 1) - _GAP, 300) if alternates else box.columns(count, _GAP)[0].width
    level = box.top + (box.height / 2 if alternates else box.height * 0.3)
    size = 19 if alternates else 22
    tall = (box.bottom - level - stem) * (1 if alternates or box.height < 300 else 0.88)
    texts = [
        [Words(entry[0] * alternates, 20, palette.accent, True), Words(_field(entry, 1), size, palette.heading, True)]
        + [Words(field, size - 3, gap=4) for field in entry[2:]]
        for entry in entries
    ]
    fitted = _fitted(texts, Box(0, 0, width, tall).inset(12, 6))
    dates = _fitted(
        [[Words(entry[0], 32, palette.accent, True)] for entry in entries], Box(0, 0, width, level - box.top - dot)
    )
    canvas.line(Box(box.left, level, box.width, 0), palette.accent, 2.5)
    for number, (text, date) in enumerate(zip(fitted, dates, strict=True)):
        left = box.left + (box.width - width) * number / max(count - 1, 1)
        is_above, middle = alternates and not number % 2, left + width / 2
        canvas.line(Box(middle, level - stem * is_above, 0, stem), palette.accent, 1)
        canvas.panel(Box(middle, level, 0, 0).centred(dot, dot), fill=palette.accent, preset="ellipse")
        if not alternates:
            canvas.panel(
                Box(left, box.top, width, level - box.top - dot), date, align="ctr", anchor="b", padding=(0, 0)
            )
        card = Box(left, box.top if is_above else level + stem, width, tall)
        canvas.tinted(card, text, align="ctr", anchor="ctr", padding=(12, 6))


def takeaway(canvas: Canvas, pieces: list[Span], box: Box) -> None:
    palette = canvas.palette
    [text] = _fitted([[Words(pieces, 18, palette.on_deep, True)]], box.inset(PADDING, 0), 1)
    canvas.panel(box, text, fill=palette.deep, anchor="ctr", padding=(PADDING, 0))


def footnote(canvas: Canvas, pieces: list[Span], box: Box) -> None:
    canvas.panel(box, [Words(pieces, 11)], anchor="b", padding=(0, 0))


_KINDS: dict[str, Callable[[Canvas, list[Entry], Box], None]] = {
    "cards": _cards,
    "steps": _steps,
    "columns": _columns,
    "number": _number,
    "timeline": _timeline,
}
