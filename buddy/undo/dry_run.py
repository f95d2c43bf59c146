"""Applies operations to a model of the disk, leaving out those that would disturb later work."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from buddy.undo.blob_store import BlobStore
from buddy.undo.renames import PLAIN_FOLDER, Batch, FileOp
from buddy.undo.scan import CACHES
from buddy.undo.tree import Node, Tree
from buddy.undo.versions import Version, alike

Reason = Literal["changed", "taken", "uncovered", "unsure"]
"""Why a path is not put back: it was changed since; something else has its name; there is no copy; or the change may
not be the turn's own."""
KeepReason = Literal["changed", "unsure", "uncovered", "occupied", "last copy"]
"""Why something that the turn made is not removed."""


class Conflict(NamedTuple):
    reason: Reason
    wanted: Version | None
    holder: Node | None = None
    """What has the wanted content, under another name."""


class DryRun:
    def __init__(self, batches: Sequence[Batch], blobs: BlobStore) -> None:
        self.tree, self._blobs = Tree(), blobs
        self.touched: dict[Node, None] = {}
        self.conflicts: dict[str, Conflict] = {}
        """By the name that was to be put back."""
        self.staying: dict[Node, KeepReason] = {}
        self._moves: list[tuple[Node, Node | None, str]] = []
        self._lost = [s for batch in batches for s in batch if _lacks_copy(s) and not _only_renames(s)]
        for batch in batches:
            self._apply(batch)

    def _apply(self, batch: Batch) -> None:
        renamed = {(op.source, op.target) for op in batch}
        jobs = dict(job for op in batch if (job := self._admit(op, renamed)))
        # What cannot go to its target stays where it is, and may then be in the way of another.
        while stuck := self._attempt(jobs):
            for node, parent, name in reversed(self._moves):
                node.move(parent, name)
            for op in stuck:
                self._give_up(op, "taken", jobs.pop(op))
        for op, found in jobs.items():
            if not op.target:
                continue
            self.conflicts.pop(op.target, None)
            if found and op.old and op.new and _differ(op.old, op.new):
                unchanged = alike(op.old, op.new)
                version = found.version if unchanged else op.new
                found.wanted = Version((op.new.mode, *version.stamp[1:]), version.content)
                found.copy = found.copy if unchanged else op.copy

    def _admit(self, op: FileOp, renamed: set[tuple[str, str]]) -> tuple[FileOp, Node | None] | None:
        """Return what can be done of an operation, given what is at its source."""
        source, old, target, new, _ = op
        node = self.tree.find(source) if source else None
        intact = node is not None and (old is None or node.holds(old, self._blobs))
        doubt: Literal["unsure", "changed"] = "unsure" if old and old.is_unsure else "changed"
        if not target:
            self.conflicts.pop(source, None)
            if node and old and (reason := self._why_it_stays(old) if intact else doubt):
                self.staying[node] = reason
            return (op, node) if node and node not in self.staying else None
        only_renamed = source != target and _only_renames(op)
        if node and only_renamed and (intact or _lacks_copy(op)):
            return (op if intact else FileOp(source, None, target, None)), node
        if intact and (_only_renames(op) or not _lacks_copy(op)):
            return op, node
        if self._is_back(op):
            self.conflicts.pop(target, None)
        elif _lacks_copy(op):
            self._give_up(op, "uncovered")
        elif source == target or not new:
            self._give_up(op, doubt)
        elif not (node and only_renamed and _moves_with_its_folder(op, renamed)):
            if node:
                self.staying[node] = doubt
            return op._replace(source="", old=None), None
        return None

    def _why_it_stays(self, version: Version) -> KeepReason | None:
        if version.is_folder and version.content is None:
            return "uncovered"
        # It may be the archive of something that has no copy and was removed, or the backup of one that was rewritten.
        stands_in = any(not s.source or (s.new and version.is_file and s.new.size == version.size) for s in self._lost)
        return "last copy" if stands_in else None

    def _is_back(self, op: FileOp) -> bool:
        """Tell whether the target already is as wanted, and nothing else is to be done with it."""
        node = self.tree.find(op.target)
        if op.source != op.target and op.new and not _lacks_copy(op):
            return False  # what is there now may be about to leave
        return node is not None and (op.new is None or node.holds(op.new, self._blobs))

    def _attempt(self, jobs: dict[FileOp, Node | None]) -> list[FileOp]:
        """Take everything out, then put it in. Gives the operations that found no room."""
        self._moves, stuck = [], []
        names = {node: node.name for node in jobs.values() if node}
        for op, node in sorted(jobs.items(), key=lambda job: job[0].source, reverse=True):
            if node and not op.target and node.version.is_folder and node.children.keys() - CACHES:
                self.staying[node] = "occupied"
            elif node:
                self._move(node, None)
        for op, node in sorted(jobs.items(), key=lambda job: job[0].target):
            if not op.target:
                continue
            path, name = os.path.split(op.target)
            folder = self._folder(path)
            there = folder and folder.child(name)
            if folder and not there:
                name = names[node] if node and op.source == op.target else name
                self._move(node or _new(op), folder, name)
            elif node or not (there and op.new and there.holds(op.new, self._blobs)):
                stuck.append(op)
        return stuck

    def _folder(self, path: str) -> Node | None:
        """Return a folder's node, which is made if it is missing."""
        if node := self.tree.find(path):
            return node if node.version.is_folder else None
        above, name = os.path.split(path)
        if name and (parent := self._folder(above)):
            self._move(node := Node("", PLAIN_FOLDER), parent, name)
        return node

    def _move(self, node: Node, parent: Node | None, name: str = "") -> None:
        self._moves.append((node, node.parent, node.name))
        self.touched[node] = None
        node.move(parent, name)

    def _give_up(self, op: FileOp, reason: Reason, node: Node | None = None) -> None:
        self.conflicts[op.target] = Conflict(reason, op.new, node if _only_renames(op) else None)


def _new(op: FileOp) -> Node:
    assert op.new
    node = Node("", op.new)
    node.copy = op.copy
    return node


def _moves_with_its_folder(op: FileOp, renamed: set[tuple[str, str]]) -> bool:
    (source, name), (target, old_name) = os.path.split(op.source), os.path.split(op.target)
    return name == old_name and (source, target) in renamed


def _only_renames(op: FileOp) -> bool:
    """Tell whether its source holds the content that is wanted."""
    return bool(op.source) and (not op.old or not op.new or alike(op.old, op.new))


def _differ(old: Version, new: Version) -> bool:
    return old.mode != new.mode or not alike(old, new)


def _lacks_copy(op: FileOp) -> bool:
    return bool(op.new and op.new.content is None and not os.path.isfile(op.copy))
