"""The structures of a Word 97-2003 file, as Microsoft's [MS-DOC] describes them."""

import io
from bisect import bisect_right
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

import olefile

from buddy.office.errors import DocumentError, EncryptedFile

Properties = dict[int, bytes]
"""By the code of each property, which the format calls a sprm."""

ROW_DEFINITION, STYLE = 0xD608, 0x4600
_STORED_APART = 0x6646
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)


class Table(IntEnum):
    """Where the file's header lists each table."""

    STYLES = 1
    FOOTNOTE_MARKS = 2
    FOOTNOTES = 3
    COMMENT_MARKS = 4
    COMMENTS = 5
    HEADERS = 11
    CHARACTER_PAGES = 12
    PARAGRAPH_PAGES = 13
    FONTS = 15
    PIECES = 33
    COMMENT_AUTHORS = 36
    ENDNOTE_MARKS = 46
    ENDNOTES = 47
    CHANGE_AUTHORS = 51
    TEXT_BOXES = 56
    HEADER_TEXT_BOXES = 58
    LISTS = 73
    LIST_USES = 74


def number(data: bytes, at: int = 0, size: int = 2, signed: bool = False) -> int:
    return int.from_bytes(data[at : at + size], "little", signed=signed)


def counted_text(data: bytes, at: int) -> tuple[str, int]:
    """Return a text that follows its length, and where it ends."""
    end = at + 2 + 2 * number(data, at)
    return data[at + 2 : end].decode("utf-16-le", "replace"), end


def counted_texts(data: bytes) -> list[str]:
    texts, at = [], 0
    while at < len(data):
        text, at = counted_text(data, at)
        texts.append(text)
    return texts


@lru_cache(maxsize=1024)
def properties(data: bytes) -> Properties:
    found, at = {}, 0
    while at + 2 < len(data):
        code, at = number(data, at), at + 2
        size = _OPERAND_SIZES[code >> 13]
        if code == ROW_DEFINITION:
            size, at = max(number(data, at) - 1, 0), at + 2
        elif not size:
            size, at = data[at], at + 1
        found[code], at = data[at : at + size], at + size
    return found


def ranges(data: bytes, entry_size: int) -> list[tuple[int, int, bytes]]:
    """Parse a list of positions that is followed by an entry for each stretch between two of them."""
    count = max(len(data) - 4, 0) // (4 + entry_size)
    entries = data[4 * count + 4 :]
    positions = pairwise(number(data, 4 * index, 4) for index in range(count + 1))
    return [(*pair, entries[n * entry_size : (n + 1) * entry_size]) for n, pair in enumerate(positions)]


class WordFile:
    def __init__(self, data: bytes) -> None:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            self._main: bytes = file.openstream("WordDocument").read()
            flags = number(self._main, 0x0A)
            if flags & 0x100:
                raise EncryptedFile
            if number(self._main, 2) < 0xC0:
                raise DocumentError("The file is from Word 95 or earlier. Ask the user to save it as .docx.")
            self.tables: bytes = file.openstream("1Table" if flags & 0x200 else "0Table").read()
            self.extras: bytes = file.openstream("Data").read() if file.exists("Data") else b""
        self.lengths = [number(self._main, 0x4C + 4 * index, 4) for index in range(8)]
        """Of the stories that the text holds, one after another: the body, the footnotes, and so on."""
        self._characters = sorted(self._formatting(Table.CHARACTER_PAGES))
        self._paragraphs = sorted(self._formatting(Table.PARAGRAPH_PAGES))
        pieces, self._changes = self.table(Table.PIECES), []
        while pieces[0] == 1:
            self._changes.append(pieces[3 : 3 + number(pieces, 1)])
            pieces = pieces[3 + number(pieces, 1) :]
        self._pieces = ranges(pieces[5 : 5 + number(pieces, 1, 4)], 8)

    def start_of(self, table: Table) -> int:
        return number(self._main, 0x9A + 8 * table, 4)

    def table(self, table: Table) -> bytes:
        return self.tables[self.start_of(table) : self.start_of(table) + number(self._main, 0x9E + 8 * table, 4)]

    def runs(self, start: int, end: int) -> Iterator[tuple[int, str, Properties, Properties]]:
        """Stretches of text that are formatted alike: the position, the text, its properties and its paragraph's."""
        for first, last, piece in self._pieces:
            stored, change = number(piece, 2, 4), number(piece, 6)
            width, offset = (1, (stored & 0x3FFFFFFF) // 2) if stored & 0x40000000 else (2, stored)
            changed = properties(self._changes[change >> 1]) if change & 1 else {}
            position, stop = max(start, first), min(end, last)
            while position < stop:
                at = offset + (position - first) * width
                (run_end, run), (paragraph_end, paragraph) = _at(self._characters, at), _at(self._paragraphs, at)
                count = max(min(stop - position, (min(run_end, paragraph_end) - at) // width), 1)
                if at + count * width > len(self._main):
                    raise ValueError("its text is cut off")
                text = self._main[at : at + count * width].decode("cp1252" if width == 1 else "utf-16-le", "replace")
                yield position, text, properties(run) | changed, self._whole(paragraph) | changed
                position += count

    def _whole(self, paragraph: bytes) -> Properties:
        found = {STYLE: paragraph[:2]} | properties(paragraph[2:])
        if _STORED_APART in found:
            at = number(found[_STORED_APART], 0, 4)
            found |= properties(self.extras[at + 2 : at + 2 + number(self.extras, at)])
        return found

    def _formatting(self, table: Table) -> Iterator[tuple[int, bytes]]:
        """Yield where in the stream each run or paragraph ends, and its packed properties."""
        for page_number in {number(entry, 0, 4) & 0x3FFFFF for _, _, entry in ranges(self.table(table), 4)}:
            page = self._main[page_number * 512 : page_number * 512 + 512]
            entry_size = 1 if table is Table.CHARACTER_PAGES else 13
            for _, end, entry in ranges(page[: 4 + page[511] * (4 + entry_size)], entry_size):
                at = 2 * entry[0]
                if table is Table.CHARACTER_PAGES:
                    size = page[at]
                else:
                    size, at = (2 * page[at] - 1, at) if page[at] else (2 * page[at + 1], at + 1)
                yield end, page[at + 1 : at + 1 + size] if entry[0] else b""


def _at(formatting: list[tuple[int, bytes]], offset: int) -> tuple[int, bytes]:
    index = bisect_right(formatting, offset, key=lambda entry: entry[0])
    return formatting[index] if index < len(formatting) else (1 << 32, b"")
