"""A zip: a list of its files, then the text of each."""

import contextlib
import io
import zipfile
from collections.abc import Iterator

from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.limits import joined
from buddy.office.page_ranges import page_numbers
from buddy.office.readers.members import SECRET, Allowance, has_secret_name, member_text, not_read, unpacking
from buddy.office.types import FULL, LARGEST_DOCUMENT, View
from buddy.text import units

_ENCRYPTED, _UTF_8_NAME = 1, 1 << 11
_LONGEST_LIST = 500


def read(data: bytes, view: View = FULL) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as archive, unpacking() as allowance:
        return joined(_everything(archive, view, allowance), opening=view.opening)


def _everything(archive: zipfile.ZipFile, view: View, allowance: Allowance) -> Iterator[str]:
    members = [m for m in archive.infolist() if not m.filename.endswith("/") and not m.filename.startswith("__MACOSX/")]
    names = [" ".join(_name(member).splitlines()) for member in members]
    if not view.plain and not view.pages:
        yield f"A zip of {len(members)} files." + " Give `pages` their numbers to read only some." * (
            allowance.depth == 1
        )
        listed = [f"{n}. {names[n - 1]} ({units.size(m.file_size)})" for n, m in enumerate(members[:_LONGEST_LIST], 1)]
        yield "\n".join(listed + ["…"] * (len(members) > _LONGEST_LIST))
    for number in page_numbers(view.pages, len(members), "file"):
        member, name = members[number - 1], names[number - 1]
        yield f"# File {number}: {name}"
        if has_secret_name(name) or has_secret_name(member.filename):
            yield SECRET
            continue
        try:
            yield member_text(name, _unpacked(archive, member, allowance), view)
        except DocumentError as error:
            yield not_read(error)


def _name(member: zipfile.ZipInfo) -> str:
    """Chinese Windows writes names in GBK, and macOS in UTF-8, and neither says so."""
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
    with explaining_damage(), archive.open(member) as file:
        return file.read(member.file_size + 1)  # zipfile stops at the stated size, and then fails a member that lied
