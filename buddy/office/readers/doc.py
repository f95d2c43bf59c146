"""Reads a Word 97-2003 document or template, or WPS's .wps."""

import re
from collections.abc import Iterator
from itertools import accumulate

from buddy.office.blocks import ByLayout, Content, Marker, Node, Paragraph, aside, note
from buddy.office.readers.doc_file import (
    ROW_DEFINITION,
    Properties,
    Table,
    WordFile,
    counted_text,
    counted_texts,
    number,
    ranges,
)
from buddy.office.readers.doc_formatting import Formatting, is_on
from buddy.office.text.fields import Fields
from buddy.office.text.flow import Flow, margins
from buddy.office.text.spans import Look, Span, mark
from buddy.office.text.symbols import checkbox

_IN_TABLE, _ROW_END, _INNER_CELL_END, _INNER_ROW_END = 0x2416, 0x2417, 0x244B, 0x244C
_SYMBOL, _DATA_OFFSET, _IS_FIELD_DATA, _IS_OBJECT = 0x6A09, 0x6A03, 0x0806, 0x080A
_BODY, _FOOTNOTES, _HEADERS, _, _COMMENTS, _ENDNOTES, _TEXT_BOXES, _HEADER_TEXT_BOXES = range(8)
_NOTES = (
    ("", _FOOTNOTES, Table.FOOTNOTES, Table.FOOTNOTE_MARKS, 2),
    ("end", _ENDNOTES, Table.ENDNOTES, Table.ENDNOTE_MARKS, 2),
    ("comment", _COMMENTS, Table.COMMENTS, Table.COMMENT_MARKS, 30),
)
_MARGINS = ("Header", "Header", "Footer", "Footer", "Header", "Footer")
_CHARACTERS = {"\t": "\t", "\v": "\n", "\f": "\n", "\x0e": "\n", "\x1e": "-", "\x1f": "", "\0": "", "\2": "", "\5": ""}


def blocks(data: bytes) -> Iterator[Node]:
    return _Reader(WordFile(data)).everything()


class _Reader:
    def __init__(self, file: WordFile) -> None:
        self._file, self._formatting = file, Formatting(file)
        self._starts = [0, *accumulate(file.lengths)]
        self._note_marks = {
            position: f"[^{prefix}{count}]"
            for prefix, _, _, marks, size in _NOTES
            for count, (position, _, _) in enumerate(ranges(file.table(marks), size), 1)
        }

    def everything(self) -> Iterator[Node]:
        yield from self._blocks(0, self._starts[_BODY + 1])
        for story, table in ((_TEXT_BOXES, Table.TEXT_BOXES), (_HEADER_TEXT_BOXES, Table.HEADER_TEXT_BOXES)):
            yield from (Paragraph([Marker("Text box", text)]) for text in self._texts(story, table, 22))
        headers = enumerate(self._texts(_HEADERS, Table.HEADERS)[6:])  # the first six are lines that set notes apart
        yield from margins((_MARGINS[index % 6], text) for index, text in headers)
        authors = dict(enumerate(counted_texts(self._file.table(Table.COMMENT_AUTHORS))))
        for prefix, story, table, marks, size in _NOTES:
            notes = zip(ranges(self._file.table(marks), size), self._texts(story, table), strict=False)
            for (position, _, entry), text in notes:
                author = authors.get(number(entry, 20)) if prefix == "comment" else None
                yield note(self._note_marks[position], text, author)

    def _texts(self, story: int, table: Table, entry_size: int = 0) -> list[Content]:
        first, last = self._starts[story : story + 2]
        parts = ranges(self._file.table(table), entry_size)
        return [self._blocks(first + start, min(first + end, last)) for start, end, _ in parts]

    def _blocks(self, start: int, end: int) -> Content:
        flow, fields = Flow(), Fields()
        for position, text, run, paragraph in self._file.runs(start, end):
            look = self._formatting.look(run, paragraph)
            for piece in re.findall(r"[\0-\x1f]|[^\0-\x1f]+", text):
                if piece in ("\r", "\a"):
                    self._end_paragraph(flow, piece, paragraph, look)
                elif piece in ("\2", "\5") and position in self._note_marks:
                    flow.add(mark(self._note_marks[position], look._replace(hidden=False)))
                elif piece < " ":
                    flow.add(*self._special(piece, run, fields, look))
                elif symbol := run.get(_SYMBOL):
                    font = self._formatting.fonts.get(number(symbol), "")
                    flow.add(Span(fields.shown(chr(number(symbol, 2)) * len(piece)), look._replace(font=font)))
                else:
                    flow.add(Span(fields.shown(piece), look))
                position += len(piece.encode("utf-16-le")) // 2
        return flow.finish()

    def _special(self, character: str, run: Properties, fields: Fields, look: Look) -> Content:
        match character:
            case "\x13":
                fields.begin()
            case "\x14":
                fields.separate()
            case "\x15":
                return fields.end(look)
            case "\1" if is_on(run, _IS_FIELD_DATA):
                fields.answer(_form_answer(self._file.extras, number(run.get(_DATA_OFFSET, b""), 0, 4)))
            case "\1":
                name = "embedded object or equation, not read" if is_on(run, _IS_OBJECT) else "image"
                return fields.visible(ByLayout([Marker(name, "", look)], [Marker("image", "", look)]))
            case "\b":
                return fields.visible(aside(Marker("drawing", "", look)))
            case _ if character in _CHARACTERS:
                return [mark(fields.shown(_CHARACTERS[character]), look)]
            case _:
                unknown = Marker(f"unknown character {ord(character)}", "", look)
                return fields.visible(ByLayout([unknown], [mark(" ", look)]))
        return ()

    def _end_paragraph(self, flow: Flow, character: str, paragraph: Properties, look: Look) -> None:
        if is_on(paragraph, _ROW_END):
            row = paragraph.get(ROW_DEFINITION, b"\0")
            edges = [number(row, 1 + 2 * cell, signed=True) for cell in range(row[0])]
            flags = [number(row, 3 + 2 * row[0] + 20 * cell) for cell in range(row[0])]
            flow.end_row(edges, {cell for cell, flag in enumerate(flags) if flag >> 5 & 3 == 1})
        elif is_on(paragraph, _INNER_CELL_END) and not is_on(paragraph, _INNER_ROW_END):
            flow.add(Span(" | "))
        else:
            label, level = self._formatting.next_label(paragraph) if look.deleted_by is None else ("", 0)
            in_table = character == "\a" or is_on(paragraph, _IN_TABLE)
            flow.end_paragraph(in_table, label, level, self._formatting.heading_depth(paragraph))
            if character == "\a":
                flow.end_cell()


def _form_answer(extras: bytes, start: int) -> str:
    """Return what a check box or a drop-down shows."""
    data = extras[start + number(extras, start + 4) : start + number(extras, start, 4)]
    kind, chosen = number(data, 4) & 3, number(data, 4) >> 2 & 31
    if not data.startswith(b"\xff" * 4) or kind == 0:
        return ""
    at = counted_text(data, 10)[1] + 2
    chosen, at = number(data, at) if chosen == 25 else chosen, at + 2
    for _ in range(5):  # its format, two help texts and two macros
        at = counted_text(data, at)[1] + 2
    return checkbox(bool(chosen)) if kind == 1 else dict(enumerate(counted_texts(data[at + 6 :]))).get(chosen, "")
