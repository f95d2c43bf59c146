"""From a record of what a call did to the operations that take it back. This is where renames are recognised."""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from buddy.undo.versions import Change, Record, Snapshot, Version, within

PLAIN_FOLDER = Version((stat.S_IFDIR | 0o755, 0, 0, 0, 0), "")


class FileOp(NamedTuple):
    """One file, link or folder: where it should be found and as what, and where it should go and as what.

    With no source it is created, and with no target removed. With no versions it is renamed, whatever it holds."""

    source: str
    old: Version | None
    target: str
    new: Version | None
    copy: str = ""
    """A plain file that holds the new content, in case the blob store does not."""

    def inverse(self, copy: str = "") -> "FileOp":
        return FileOp(self.target, self.new, self.source, self.old, copy)

    @classmethod
    def from_json(cls, data: Any) -> "FileOp":
        source, old, target, new, copy = data
        return cls(source, old and Version.from_json(old), target, new and Version.from_json(new), copy)


Batch = list[FileOp]
"""Operations that happen at once, so two of them may swap names."""


def backwards(records: Sequence[Record]) -> list[Batch]:
    batches = []
    for record in reversed(records):
        for move in reversed(record.moves):
            made = [
                FileOp(str(folder), PLAIN_FOLDER, "", None) for folder in PurePath(move.target).parents[: move.made]
            ]
            batches.append([FileOp(move.target, None, move.source, None), *made])
        batches.append(_Pairing(record.changes).ops())
    return batches


def forwards(records: Sequence[Record]) -> list[Batch]:
    return [[op.inverse() for op in batch] for batch in reversed(backwards(records))]


def only(batches: Sequence[Batch], path: str) -> list[Batch]:
    """Return the operations that concern one file, under its earlier names too, and any file whose name it took.

    Later undos pass over all these names, so a file that it displaced must come back now or never."""
    names, chosen = {path}, []
    for batch in batches:
        files = [op for op in batch if not _is_folder(op)]
        while True:
            own = [op for op in files if op.source in names or op.target in names]
            if not (taken := {op.source for op in own if op.source} - names):
                break
            names |= taken
        for source, old, target, _, _ in batch:
            if source and not old:  # from a folder that was moved whole, the file goes back by itself
                inside = (name for name in names if within(name, source) and name != source)
                own += [FileOp(name, None, target + name[len(source) :], None) for name in inside]
        names |= {op.target for op in own if op.target}
        chosen.append(own)
    return chosen


def _is_folder(op: FileOp) -> bool:
    return any(version and version.is_folder and version.content is not None for version in (op.old, op.new))


class _Pairing:
    """Finds which path each thing had before the call. The surest signs come first, since inodes are used again."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self._now: Snapshot = {path: after for path, _, after in changes if after}
        self._then: Snapshot = {path: before for path, before, _ in changes if before}
        self._origins: dict[str, str] = {}
        self._taken: set[str] = set()

    def ops(self) -> Batch:
        self._match(lambda path, version: (path, version.inode) if version.is_file and version.inode else None)
        self._match(lambda path, version: (os.path.basename(path), _mark(version)))
        self._match(lambda _, version: _mark(version))
        self._match_folders_by_what_they_hold()
        self._match_by_name_in_matched_folders()
        # Moved, then edited.
        self._match(lambda path, v: (os.path.basename(path), v.inode) if v.stored and v.inode else None)
        self._match(lambda path, _: path)
        origins = {path: self._origins.get(path, "") for path in self._now}
        return [
            *(FileOp(path, self._now[path], origin, self._then.get(origin)) for path, origin in origins.items()),
            *(FileOp("", None, path, version) for path, version in self._then.items() if path not in self._taken),
        ]

    def _match(self, sign: Callable[[str, Version], Hashable]) -> None:
        waiting = defaultdict(list)
        for path, version in reversed(self._then.items()):
            if path not in self._taken and (key := sign(path, version)) is not None:
                waiting[version.kind, key].append(path)
        for path, version in self._now.items():
            if path not in self._origins and (earlier := waiting.get((version.kind, sign(path, version)))):
                self._pair(path, earlier.pop())

    def _match_folders_by_what_they_hold(self) -> None:
        for path, origin in list(self._origins.items()):
            while os.path.basename(path) == os.path.basename(origin):
                path, origin = os.path.dirname(path), os.path.dirname(origin)
                if not (self._are_free(path, origin) and self._now[path].inode == self._then[origin].inode):
                    break
                self._pair(path, origin)

    def _match_by_name_in_matched_folders(self) -> None:
        for path in sorted(self._now):
            folder, name = os.path.split(path)
            if folder in self._origins and self._are_free(path, origin := os.path.join(self._origins[folder], name)):
                self._pair(path, origin)

    def _are_free(self, path: str, origin: str) -> bool:
        now, then = self._now.get(path), self._then.get(origin)
        return bool(now and then and now.kind == then.kind) and path not in self._origins and origin not in self._taken

    def _pair(self, path: str, origin: str) -> None:
        self._origins[path] = origin
        self._taken.add(origin)


def _mark(version: Version) -> Hashable:
    """Return what a rename leaves as it is. Where there are no inodes, the content stands in."""
    return version.stamp[1:3], version.inode or version.content
