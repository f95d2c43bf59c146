"""The members of a zipped document, whichever program zipped it. This loads no library."""

import copy
import io
import re
import zipfile
from collections.abc import Iterator, Mapping, MutableMapping
from typing import IO

from buddy.office import limits
from buddy.office.errors import DocumentError, EncryptedFile
from buddy.text import units

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How a file of Office 97-2003 starts, and an encrypted one of any version."""
XML_SUFFIXES = (".xml", ".rels", ".vml")

_DECLARATION = re.compile(rb"""(?:\xef\xbb\xbf)?(\s*)<\?xml\s(?:[^>]*?encoding\s*=\s*["']([\w-]+))?[^>]*>""")


class Archive(MutableMapping[str, bytes]):
    """Members by name, in any case and with forward slashes. Each is unpacked once, when it is first asked for.

    Changes are kept in memory, and `zipped` makes a new file of them."""

    def __init__(self, data: bytes) -> None:
        if data.startswith(COMPOUND_FILE):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise EncryptedFile
            raise DocumentError("The file is in the Office 97-2003 format. Ask the user to save it in the current one.")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        listed = [(member.filename.replace("\\", "/").lstrip("/"), member) for member in self._zip.infolist()]
        self._members = {name.lower(): member for name, member in listed}
        self._names = {name.lower(): name for name, _ in listed if name and not name.endswith("/")}
        self._unpacked: dict[str, bytes] = {}
        self._changed: dict[str, bytes] = {}
        self._size = sum(member.file_size for _, member in listed)

    def __getitem__(self, name: str) -> bytes:
        if (key := name.lower()) not in self._names:
            raise KeyError(name)
        return self._changed[key] if key in self._changed else self.original(key)

    def __setitem__(self, name: str, data: bytes) -> None:
        self._names.setdefault(name.lower(), name)
        self._changed[name.lower()] = data

    def __delitem__(self, name: str) -> None:
        del self._names[name.lower()]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name.lower() in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names.values())

    def __len__(self) -> int:
        return len(self._names)

    def spelling(self, name: str) -> str | None:
        """Return the name in the case that the file has it, or None if there is no such member."""
        return self._names.get(name.lower())

    def original(self, name: str) -> bytes:
        """Return a member as it was before any change. One that has been added was empty."""
        if (key := name.lower()) not in self._unpacked and key in self._members:
            data = self.stored(key)
            self._unpacked[key] = _parsable(data) if key.endswith(XML_SUFFIXES) else data
        return self._unpacked.get(key, b"")

    def stored(self, name: str) -> bytes:
        """Return a member exactly as the file has it."""
        _check_size(self._size)
        return self.start_of(name, self._members[name.lower()].file_size + 1)

    def start_of(self, name: str, size: int) -> bytes:
        """Return a member's first bytes. `zipfile` stops at the stated size, and then fails a member that lied."""
        with self._open(self._members[name.lower()]) as file:
            return file.read(size)

    def check(self) -> None:
        """Raise an error unless the file is safe to hand to another program, which may not heed the stated sizes."""
        unpacked = 0
        for member in self._zip.infolist():
            unbounded = copy.copy(member)
            unbounded.file_size = 2 * limits.LARGEST_UNPACKED
            with self._open(unbounded) as file:
                while chunk := file.read(1 << 20):
                    _check_size(unpacked := unpacked + len(chunk))

    def _open(self, member: zipfile.ZipInfo) -> IO[bytes]:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
            raise zipfile.BadZipFile("Office does not use this compression")
        return self._zip.open(member)


def zipped(members: Mapping[str, bytes | str], *, compressed: bool = True) -> bytes:
    """Return a zip file of the members. A copy that only another program will read need not be compressed."""
    saved, method = io.BytesIO(), zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
    with zipfile.ZipFile(saved, "w", method, compresslevel=3) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return saved.getvalue()


def _check_size(unpacked: int) -> None:
    if unpacked > limits.LARGEST_UNPACKED:
        raise DocumentError(f"The file is too big: it unpacks to over {units.size(limits.LARGEST_UNPACKED)}.")


def _parsable(xml: bytes) -> bytes:
    """Return XML in UTF-8 and with nothing before its declaration. Exporting programs write both GBK and newlines."""
    if not (found := _DECLARATION.match(xml)):
        return xml
    encoding = (found[2] or b"utf-8").decode().lower()
    if encoding.startswith("utf"):  # a declaration that reads as ASCII is not in UTF-16, whatever it says
        if encoding == "utf-8" and not found[1]:
            return xml
        body = xml[found.end() :]
    else:
        body = xml[found.end() :].decode("gb18030" if encoding.startswith("gb") else encoding).encode()
    return b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>' + body
