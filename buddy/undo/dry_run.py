"""Applies shifts to a model of the disk, leaving out those that would disturb later work."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from buddy.undo.blob_store import Vault
from buddy.undo.renames import PLAIN_FOLDER, Batch, Shift
from buddy.undo.scan import CACHES
from buddy.undo.tree import Node, Tree
from buddy.undo.versions import Version, alike

Reason = Literal["changed", "taken", "uncovered", "unsure"]
"""Why a path is not put back: it was changed since; something else has its name; there is no copy; or the change may
not be the turn's own."""
Stay = Literal["changed", "unsure", "uncovered", "occupied", "last copy"]
"""Why something that the turn made is not removed."""


class Setback(NamedTuple):
    reason: Reason
    wanted: Version | None
    holder: Node | None = None
    """What has the wanted content, under another name."""


class Rehearsal:
    def __init__(self, batches: Sequence[Batch], vault: Vault) -> None:
        self.tree, self._vault = Tree(), vault
        self.touched: dict[Node, None] = {}
        self.setbacks: dict[str, Setback] = {}
        """By the name that was to be put back."""
        self.staying: dict[Node, Stay] = {}
        self._moves: list[tuple[Node, Node | None, str]] = []
        self._lost = [s for batch in batches for s in batch if _lacks_copy(s) and not _only_renames(s)]
        for batch in batches:
            self._apply(batch)

    def _apply(self, batch: Batch) -> None:
        renamed = {(shift.source, shift.target) for shift in batch}
        jobs = dict(job for shift in batch if (job := self._admit(shift, renamed)))
        # What cannot go to its target stays where it is, and may then be in the way of another.
        while stuck := self._attempt(jobs):
            for node, parent, name in reversed(self._moves):
                node.move(parent, name)
            for shift in stuck:
                self._give_up(shift, "taken", jobs.pop(shift))
        for shift, found in jobs.items():
            if not shift.target:
                continue
            self.setbacks.pop(shift.target, None)
            if found and shift.old and shift.new and _differ(shift.old, shift.new):
                unchanged = alike(shift.old, shift.new)
                version = found.version if unchanged else shift.new
                found.wanted = Version((shift.new.mode, *version.stamp[1:]), version.content)
                found.copy = found.copy if unchanged else shift.copy

    def _admit(self, shift: Shift, renamed: set[tuple[str, str]]) -> tuple[Shift, Node | None] | None:
        """Return what can be done of a shift, given what is at its source."""
        source, old, target, new, _ = shift
        node = self.tree.find(source) if source else None
        intact = node is not None and (old is None or node.holds(old, self._vault))
        doubt: Literal["unsure", "changed"] = "unsure" if old and old.is_unsure else "changed"
        if not target:
            self.setbacks.pop(source, None)
            if node and old and (reason := self._why_it_stays(old) if intact else doubt):
                self.staying[node] = reason
            return (shift, node) if node and node not in self.staying else None
        only_renamed = source != target and _only_renames(shift)
        if node and only_renamed and (intact or _lacks_copy(shift)):
            return (shift if intact else Shift(source, None, target, None)), node
        if intact and (_only_renames(shift) or not _lacks_copy(shift)):
            return shift, node
        if self._is_back(shift):
            self.setbacks.pop(target, None)
        elif _lacks_copy(shift):
            self._give_up(shift, "uncovered")
        elif source == target or not new:
            self._give_up(shift, doubt)
        elif not (node and only_renamed and _moves_with_its_folder(shift, renamed)):
            if node:
                self.staying[node] = doubt
            return shift._replace(source="", old=None), None
        return None

    def _why_it_stays(self, version: Version) -> Stay | None:
        if version.is_folder and version.content is None:
            return "uncovered"
        # It may be the archive of something that has no copy and was removed, or the backup of one that was rewritten.
        stands_in = any(not s.source or (s.new and version.is_file and s.new.size == version.size) for s in self._lost)
        return "last copy" if stands_in else None

    def _is_back(self, shift: Shift) -> bool:
        """Tell whether the target already is as wanted, and nothing else is to be done with it."""
        node = self.tree.find(shift.target)
        if shift.source != shift.target and shift.new and not _lacks_copy(shift):
            return False  # what is there now may be about to leave
        return node is not None and (shift.new is None or node.holds(shift.new, self._vault))

    def _attempt(self, jobs: dict[Shift, Node | None]) -> list[Shift]:
        """Take everything out, then put it in. Gives the shifts that found no room."""
        self._moves, stuck = [], []
        names = {node: node.name for node in jobs.values() if node}
        for shift, node in sorted(jobs.items(), key=lambda job: job[0].source, reverse=True):
            if node and not shift.target and node.version.is_folder and node.children.keys() - CACHES:
                self.staying[node] = "occupied"
            elif node:
                self._move(node, None)
        for shift, node in sorted(jobs.items(), key=lambda job: job[0].target):
            if not shift.target:
                continue
            path, name = os.path.split(shift.target)
            folder = self._folder(path)
            there = folder and folder.child(name)
            if folder and not there:
                name = names[node] if node and shift.source == shift.target else name
                self._move(node or _new(shift), folder, name)
            elif node or not (there and shift.new and there.holds(shift.new, self._vault)):
                stuck.append(shift)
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

    def _give_up(self, shift: Shift, reason: Reason, node: Node | None = None) -> None:
        self.setbacks[shift.target] = Setback(reason, shift.new, node if _only_renames(shift) else None)


def _new(shift: Shift) -> Node:
    assert shift.new
    node = Node("", shift.new)
    node.copy = shift.copy
    return node


def _moves_with_its_folder(shift: Shift, renamed: set[tuple[str, str]]) -> bool:
    (source, name), (target, old_name) = os.path.split(shift.source), os.path.split(shift.target)
    return name == old_name and (source, target) in renamed


def _only_renames(shift: Shift) -> bool:
    """Tell whether its source holds the content that is wanted."""
    return bool(shift.source) and (not shift.old or not shift.new or alike(shift.old, shift.new))


def _differ(old: Version, new: Version) -> bool:
    return old.mode != new.mode or not alike(old, new)


def _lacks_copy(shift: Shift) -> bool:
    return bool(shift.new and shift.new.content is None and not os.path.isfile(shift.copy))
