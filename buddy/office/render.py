"""Turns a reader's blocks into the text that the model or a program gets."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from buddy.office import limits
from buddy.office.blocks import (
    Block,
    ByLayout,
    Content,
    Inline,
    Joined,
    Label,
    Lines,
    Marker,
    Member,
    Node,
    Paragraph,
    SlideHeading,
    Table,
    not_read,
)
from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.text.spans import NORMAL, Look, Span, marker, script_digits
from buddy.office.text.symbols import decode_symbols
from buddy.office.types import Gap, Reading
from buddy.office.wording import FOR_MODEL, Wording

Rows = list[list[str]]

_OPENING = 300_000  # characters, which is about ten of read_file's pages
_CLEAR_AS_IT_IS = re.compile(r"st|nd|rd|th|[®™©°*†‡]+|\[[^\[\]]*\]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def text_of(content: Content, *, plain: bool = False) -> str:
    """Return a few nodes as one line, for a reader that must measure or compare what they show."""
    return Renderer(plain).joined(content, " ").strip()


class Renderer:
    """Renders one document. The plain layout has no remarks of ours, and reads tracked changes as accepted."""

    def __init__(self, plain: bool, wording: Wording = FOR_MODEL) -> None:
        self._plain, self._wording = plain, wording
        self._tables: list[Rows] | None = None

    def document(self, nodes: Iterable[Node], *, opening: bool = False) -> Reading:
        """Return the text and its gaps. It stops at the longest text allowed, or with `opening` after a few pages."""
        pieces: list[str] = []
        gaps: list[Gap] = []
        length, line, longest = 0, 1, limits.LONGEST_TEXT

        def add(separator: str, piece: str | Gap) -> None:
            nonlocal length, line
            separator = separator if pieces else ""
            if isinstance(piece, Gap):
                gaps.append(replace(piece, line=line + len(separator)))
                piece = f"[{piece.message}]"
            else:
                piece = piece[: longest - length]
            pieces.append(text := separator + piece)
            length, line = length + len(text), line + text.count("\n")

        for separator, piece in self._pieces(nodes):
            if length < longest and opening and length > _OPENING:
                add(separator, Gap("more", "More follows."))
                break
            if length < longest:
                add(separator, piece)
            if length >= longest:
                reason = f"The rest is left out: only the first {longest:,} characters are read."
                add(separator, Gap("too_long", f"{reason} Ask for later ones by pages, sheet or range."))
                break
        return Reading("".join(pieces), tuple(gaps))

    def tables(self, nodes: Iterable[Node]) -> tuple[list[Rows], Reading]:
        """Return the cells of each table that stands in the document's body, and the reading that they are from."""
        self._tables = []
        return self._tables, self.document(nodes)

    def joined(self, content: Content, separator: str) -> str:
        if isinstance(content, str):
            return content
        tables, self._tables = self._tables, None  # a table in a cell or a note is part of that one's text
        texts = [f"[{piece.message}]" if isinstance(piece, Gap) else piece for _, piece in self._pieces(content)]
        self._tables = tables
        return separator.join(texts)

    # Blocks

    def _chosen(self, nodes: Iterable[Node]) -> Iterator[Inline | Block]:
        for node in nodes:
            if isinstance(node, ByLayout):
                yield from self._chosen(node.plain if self._plain else node.full)
            else:
                yield node

    def _pieces(self, nodes: Iterable[Node]) -> Iterator[tuple[str, str | Gap]]:
        """Yield each block's text, with the line breaks that go before it."""
        loose: list[Inline] = []
        for node in self._chosen(nodes):
            if isinstance(node, Inline):
                loose.append(node)
                continue
            if loose and (text := self._line(loose).strip()):
                yield "\n\n", text
            loose = []
            yield from self._block(node)
        if loose and (text := self._line(loose).strip()):
            yield "\n\n", text

    def _block(self, block: Block) -> Iterator[tuple[str, str | Gap]]:
        match block:
            case Paragraph(str(text)):
                yield from _paragraph(block, text)
            case Paragraph(content):
                nodes = list(self._chosen(content))
                yield from _paragraph(block, self._line(node for node in nodes if isinstance(node, Inline)))
                yield from self._pieces(node for node in nodes if not isinstance(node, Inline))
            case SlideHeading(number, title, hidden):
                words = " ".join(self.joined(title, " ").split())
                yield "\n\n", f"## {self._wording.slide(number, hidden)}: {words}".removesuffix(": ")
            case Table():
                if rows := self._rows(block):
                    yield "\n\n", _pipe_table(rows)
            case Lines(lines):
                yield from (("\n" if number else "\n\n", line) for number, line in enumerate(lines))
            case Member(read):
                try:
                    with explaining_damage():
                        yield from self._pieces(read())
                except DocumentError as error:
                    yield from self._block(not_read(error))
            case Gap():
                yield "\n\n", block

    def _rows(self, table: Table) -> Rows:
        """Return the cells' texts. Short rows are filled up, since Markdown drops cells that have no heading."""
        kept = (row for index, row in enumerate(table.rows) if not (self._plain and index in table.deleted_rows))
        rows = [[self.joined(cell, "\n").strip() for cell in row] for row in kept]
        if not any(map(any, rows)):
            return []
        width = max(map(len, rows))
        rows = [row + [""] * (width - len(row)) for row in rows]
        if self._tables is not None:
            self._tables.append(rows)
        return rows

    # Text

    def _line(self, nodes: Iterable[Inline]) -> str:
        pieces = []
        for address, spans in groupby((span for span in map(self._span, nodes) if span.text), lambda s: s.look.link):
            changes = groupby(spans, lambda span: (span.look.inserted_by, span.look.deleted_by))
            text = "".join(self._changed(changed, *authors) for authors, changed in changes)
            pieces.append(f"[{text}]({address})" if address and text.strip() not in ("", address) else text)
        line = "".join(pieces)
        # RTF and PDF give a character beyond the first 65,536 in two halves.
        return line.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if _SURROGATE.search(line) else line

    def _span(self, node: Inline) -> Span:
        match node:
            case Span(text, look):
                return Span(decode_symbols(text, look.font, name_unknown=not self._plain), look)
            case Marker(name, content, look):
                text = self.joined(content, " ").strip()
                shows = text or isinstance(content, str)
                return Span(marker(self._wording.name(name), text) if shows else "", look.upright())
            case Label(name):
                return Span(f"{self._wording.name(name)}: ", NORMAL)
            case Joined(content, separator, look):
                return Span(self.joined(content, separator).strip(separator), look.upright())
            case _:
                return Span(node, NORMAL)

    def _changed(self, spans: Iterable[Span], inserted_by: str | None, deleted_by: str | None) -> str:
        alike = groupby(spans, lambda span: Look(span.look.script, span.look.struck, span.look.hidden))
        text = "".join(self._formatted("".join(span.text for span in same), look) for look, same in alike)
        if self._plain:
            return text if deleted_by is None else ""
        for change, author in (("inserted", inserted_by), ("deleted", deleted_by)):
            if author is not None:
                text = marker(self._wording.change(change, author), text)
        return text

    def _formatted(self, text: str, look: Look) -> str:
        if look == NORMAL or not (words := text.strip()):
            return text
        shown = script_digits(words, look.script)
        is_unclear = look.script and shown == words and not _CLEAR_AS_IT_IS.fullmatch(words)
        if is_unclear and (not self._plain or words[0].isdigit()):
            shown = f"{'^' if look.script == 'super' else '_'}({words})"
        if look.struck:
            shown = f"~~{shown}~~"
        if look.hidden and not self._plain:
            shown = marker("hidden", shown)
        return text.replace(words, shown, 1)


def _paragraph(paragraph: Paragraph, text: str) -> Iterator[tuple[str, str]]:
    text, label = text.rstrip(), paragraph.label
    if not text and label in ("", "-"):
        return
    if paragraph.heading:
        text = " ".join(filter(None, ["#" * min(paragraph.heading, 6), label, text.strip()]))
    elif label:
        text = f"{'   ' * min(paragraph.level, 8)}{label} {text}".rstrip()
    yield "\n\n", text


def _pipe_table(rows: Rows) -> str:
    cells = [[cell.replace("|", r"\|").replace("\n", "<br>") for cell in row] for row in rows]
    cells.insert(1, ["---"] * len(cells[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)
