"""The records of a PowerPoint 97-2003 file, as Microsoft's [MS-PPT] and [MS-ODRAW] describe them."""

import io
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import olefile

from buddy.office.errors import EncryptedFile
from buddy.office.readers.doc_file import number

_ENCRYPTED = 0xF3D1C4DF


class Kind(IntEnum):
    SLIDE_FACTS = 1007
    SLIDE_ENTRY = 1011
    SHOW_SETTINGS = 1017
    MACROS = 1024
    OBJECT = 3009
    TEXT_REFERENCE = 3998
    TEXT_HEADER = 3999
    WIDE_TEXT = 4000
    TEXT_STYLES = 4001
    NARROW_TEXT = 4008
    FONT = 4023
    STRING = 4026
    LINK_ID = 4051
    LINK = 4055
    FOOTERS = 4057
    FOOTER_SETTINGS = 4058
    ACTION_RANGE = 4063
    SLIDE_LIST = 4080
    ACTION = 4082
    ACTION_FACTS = 4083
    MEDIA = 4100
    EXTENSION = 5003
    COMMENT = 12000
    GROUP = 0xF003
    SHAPE = 0xF004
    OPTIONS = 0xF00B
    TEXT_BOX = 0xF00D
    PLACE_IN_GROUP = 0xF00F
    PLACE = 0xF010
    CLIENT_DATA = 0xF011
    MORE_OPTIONS = 0xF122


class Record(NamedTuple):
    kind: int
    instance: int
    is_container: bool
    data: bytes

    def children(self) -> Iterator["Record"]:
        at = 0
        while self.is_container and at + 8 <= len(self.data):
            yield (child := record_at(self.data, at))
            at += 8 + len(child.data)

    def find(self, kind: Kind) -> Iterator["Record"]:
        """Yield the nearest records of a kind, however deep."""
        for child in self.children():
            yield from [child] if child.kind == kind else child.find(kind)

    def first(self, kind: Kind) -> bytes:
        return next((record.data for record in self.find(kind)), b"")


def record_at(data: bytes, at: int) -> Record:
    head, kind = number(data, at), number(data, at + 2)
    is_container = head & 15 == 15 or kind == Kind.EXTENSION
    return Record(kind, head >> 4, is_container, data[at + 8 : at + 8 + number(data, at + 4, 4)])


class SlidesFile:
    """Finds the current records. Each save may add to the file, so old slides stay in it."""

    def __init__(self, data: bytes) -> None:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            self._stream: bytes = file.openstream("PowerPoint Document").read()
            user = file.openstream("Current User").read()
        if number(user, 12, 4) == _ENCRYPTED:
            raise EncryptedFile
        self._offsets: dict[int, int] = {}
        saves: dict[int, bytes] = {}
        at = number(user, 16, 4)
        while at and at not in saves:
            saves[at] = save = record_at(self._stream, at).data
            self._offsets = _directory(record_at(self._stream, number(save, 12, 4)).data) | self._offsets
            at = number(save, 8, 4)
        self.document = self.record(number(next(iter(saves.values())), 16, 4))

    def record(self, key: int) -> Record:
        return record_at(self._stream, self._offsets[key])


def _directory(data: bytes) -> dict[int, int]:
    offsets: dict[int, int] = {}
    at = 0
    while at < len(data):
        count, first = divmod(number(data, at, 4), 1 << 20)
        offsets |= {first + step: number(data, at + 4 + 4 * step, 4) for step in range(count)}
        at += 4 + 4 * count
    return offsets
