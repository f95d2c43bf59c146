"""Reads a zip: a list of its files, then the text of each."""

import contextlib
import io
import zipfile
from collections.abc import Iterator
from functools import partial

from buddy.office.blocks import (
    Node,
    Paragraph,
    aside,
)
from buddy.office.errors import DocumentError
from buddy.office.page_ranges import page_numbers
from buddy.office.readers.members import Allowance, Members
from buddy.office.types import LARGEST_DOCUMENT
from buddy.text import units

_ENCRYPTED, _UTF_8_NAME = 1, 1 << 11
_LONGEST_LIST = 500


def blocks(data: bytes, pages: str | None, members: Members) -> Iterator[Node]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = _files(archive)
        names = [" ".join(_name(file).splitlines()) for file in files]
        if not pages:
            advice = " Give `pages` their numbers to read only some." * (members.depth == 1)
            listed = [
                f"{n}. {names[n - 1]} ({units.size(f.file_size)})" for n, f in enumerate(files[:_LONGEST_LIST], 1)
            ]
            listed += ["…"] * (len(files) > _LONGEST_LIST)
            yield aside(Paragraph(f"A zip of {len(files)} files.{advice}"), Paragraph("\n".join(listed)))
        for number in page_numbers(pages, len(files), "file"):
            file, name = files[number - 1], names[number - 1]
            yield Paragraph(f"File {number}: {name}", heading=1)
            yield members.file(name, partial(_unpacked, archive, file, members.allowance), also_named=[file.filename])


def unpack(data: bytes, allowance: Allowance, most: int) -> list[tuple[str, bytes]]:
    """Return the files with their names: all of them, or one more than `most`."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return [(_name(file), _unpacked(archive, file, allowance)) for file in _files(archive)[: most + 1]]


def _files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [one for one in archive.infolist() if not one.is_dir() and not one.filename.startswith("__MACOSX/")]


def _name(member: zipfile.ZipInfo) -> str:
    """Return the name. Chinese Windows writes names in GBK, and macOS in UTF-8, and neither says so."""
    for encoding in () if member.flag_bits & _UTF_8_NAME else ("utf-8", "gbk"):
        with contextlib.suppress(UnicodeError):
            return member.orig_filename.encode("cp437").decode(encoding)
    return member.filename


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo, allowance: Allowance) -> bytes:
    if member.flag_bits & _ENCRYPTED:
        raise DocumentError("It is encrypted. Ask the user for a copy without a password.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
        raise DocumentError("It is packed in an unusual way. Unpack the zip to read it.")
    if member.file_size > LARGEST_DOCUMENT:
        raise DocumentError(f"It is too big: a file is read only up to {units.size(LARGEST_DOCUMENT)}.")
    allowance.spend(member.file_size)
    with archive.open(member) as file:
        return file.read(member.file_size + 1)  # zipfile stops at the stated size, and then fails a member that lied
