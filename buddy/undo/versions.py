"""The state of one path at one moment, and the changes between two such moments."""

import os
import stat
import sys
import time
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

from buddy.undo.blob_store import BlobStore
from buddy.undo.change_times import change_time
from buddy.undo.moves import Move

Stamp = tuple[int, int, int, int, int]
"""Mode, size, time modified, inode and time changed. While it stays the same, so does the content."""

_posix_stamp = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ino", "st_ctime_ns")


def windows_stamp(found: os.stat_result) -> Stamp:
    """Return a stamp that is the same whether a file was listed or looked up. A listing there has no inodes, and only a
    lookup marks a file as a program, going by a name such as `.bat`."""
    mode = found.st_mode if stat.S_ISDIR(found.st_mode) else found.st_mode & ~0o111
    return mode, found.st_size if stat.S_ISREG(mode) else 0, found.st_mtime_ns, 0, found.st_ctime_ns


stamp_of: Callable[[os.stat_result], Stamp] = windows_stamp if sys.platform == "win32" else _posix_stamp


def changed_at(stamp: Stamp, nanoseconds: int) -> Stamp:
    """Return the stamp with this time of change, if that is known."""
    return (*stamp[:4], nanoseconds) if nanoseconds else stamp


def look(path: str) -> Stamp | None:
    try:
        return changed_at(stamp_of(os.lstat(path)), change_time(path))
    except OSError:
        return None


class Version(NamedTuple):
    stamp: Stamp
    content: str | None
    """A file's name in the blob store, a link's target, or "" for a folder. None if undo does not cover it."""

    @property
    def mode(self) -> int:
        return self.stamp[0]

    @property
    def size(self) -> int:
        return self.stamp[1]

    @property
    def inode(self) -> int:
        return self.stamp[3]

    @property
    def kind(self) -> int:
        return stat.S_IFMT(self.mode)

    @property
    def is_unsure(self) -> bool:
        return self.size < 0

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def stored(self) -> str:
        """What it needs the blob store to hold."""
        return (self.content or "") if self.is_file else ""

    @classmethod
    def from_json(cls, data: Any) -> "Version":
        stamp = tuple(data[0])
        if sys.platform == "win32" and not stat.S_ISDIR(stamp[0]):  # format 1 kept the marks of a program
            stamp = (stamp[0] & ~0o111, *stamp[1:])
        return cls(stamp, data[1])


UNSURE = Version((stat.S_IFREG, -1, 0, 0, 0), None)
"""Stands for the outcome of a change that may be someone else's. It matches nothing, so undo leaves the path."""


Snapshot = dict[str, Version]
"""By absolute path."""


def save(path: str, stamp: Stamp, blobs: BlobStore) -> Version:
    """Copy a path into the blob store, if it is of a kind that can be and may be read."""
    try:
        if stat.S_ISDIR(stamp[0]):
            return Version(stamp, "")
        if stat.S_ISLNK(stamp[0]):
            return Version(stamp, os.readlink(path))
        if stat.S_ISREG(stamp[0]):
            # A second write within one tick of the file system's clock would leave the stamp as it is.
            tick = 50_000_000 if stamp[4] % 10_000_000 else 2_000_000_000
            settled = time.time_ns() - max(stamp[2], stamp[4]) > tick
            with open(path, "rb") as file:
                return Version(stamp if settled else (*stamp[:4], 0), blobs.put(file))
    except OSError:
        pass
    return Version(stamp, None)


def same(one: Version | None, other: Version | None) -> bool:
    if one is None or other is None:
        return one is other
    if one.content is None or other.content is None:
        return (one.is_folder and other.is_folder) or one.stamp[:3] == other.stamp[:3]
    return (one.mode, one.content) == (other.mode, other.content)


def alike(one: Version, other: Version) -> bool:
    """Tell whether they have the same content, whatever their modes."""
    if one.is_folder or one.kind != other.kind:
        return one.kind == other.kind
    if one.content is None or other.content is None:
        return one.stamp[1:3] == other.stamp[1:3]
    return one.content == other.content


def within(path: str, top: str) -> bool:
    return path == top or path.startswith(top.rstrip(os.sep) + os.sep)


class Change(NamedTuple):
    path: str
    before: Version | None
    after: Version | None


@dataclass
class Record:
    """What one call did: the changes, and then the renames."""

    changes: list[Change] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.changes or self.moves)

    def less(self, paths: Set[str]) -> "Record":
        changes = [change for change in self.changes if change.path not in paths]
        return Record(changes, [move for move in self.moves if paths.isdisjoint(move[:2])])

    def save(self, blobs: BlobStore) -> str:
        name = blobs.put_json([self.changes, self.moves])
        blobs.touch([name, *(version.stored for _, *sides in self.changes for version in sides if version)])
        return name

    @classmethod
    def load(cls, blobs: BlobStore, name: str) -> "Record":
        changes, moves = blobs.get_json(name)
        return cls(
            [Change(path, *(side and Version.from_json(side) for side in sides)) for path, *sides in changes],
            [Move(*move) for move in moves],
        )
