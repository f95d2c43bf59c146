"""The plan of one undo or redo: the net steps from the disk as it is to the disk as it should be."""

import json
import os
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain, islice
from pathlib import Path, PurePath

from buddy.host.rescue import SANDBOX, Rescue
from buddy.undo.blob_store import BlobStore, Dropped
from buddy.undo.dry_run import Conflict, DryRun, KeepReason, Reason
from buddy.undo.hard_links import identity, surviving_twins
from buddy.undo.renames import Batch, FileOp
from buddy.undo.tree import Node
from buddy.undo.versions import Version, alike, look, within

_MOST_SEARCHED = 20_000


@dataclass
class Step:
    shift: FileOp
    """The operation. Stored plans have it under this name."""
    aside: str = ""
    """The temporary name that the source takes, if it is to leave its place."""
    draft: str = ""
    """Where the new content is written first."""
    rescued: str = ""
    """Where the old content goes, if it is to leave the workspace."""
    in_place: bool = False
    """The draft is copied into the file, and does not replace it."""
    twin: str = ""
    """A file with the new content, of which the target was a hard link. The draft is made as a link to it."""


@dataclass
class Goal:
    """What the user asked for."""

    turn: int
    message: str
    """The one that began the turn."""
    redo: bool = False
    path: str = ""
    """Set if one file alone is taken back."""
    names: list[str] = field(default_factory=list)
    """All that the file has had."""


@dataclass
class Plan:
    goal: Goal
    folder: str
    """In the rescue folder. It exists only if something is rescued."""
    made: float = field(default_factory=time.time)
    steps: list[Step] = field(default_factory=list)
    extracts: list[FileOp] = field(default_factory=list)
    """Earlier versions that cannot be put back, to be written to the rescue folder instead."""
    missed: dict[str, tuple[Reason, str]] = field(default_factory=dict)
    """The paths that are not put back, with why, and where their content is if that is known."""
    staying: dict[str, KeepReason] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return os.path.basename(self.folder)

    def inverse(self) -> Batch:
        return [step.shift.inverse(step.rescued) for step in self.steps]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Plan":
        plan = cls(**(data := json.loads(text)))
        plan.goal = Goal(**data["goal"])
        plan.steps = [Step(**step | {"shift": FileOp.from_json(step["shift"])}) for step in data["steps"]]
        plan.extracts = list(map(FileOp.from_json, data["extracts"]))
        return plan


class Planner:
    def __init__(self, workspace: str, blobs: BlobStore, rescue: Rescue) -> None:
        self._workspace, self._blobs, self._rescue = workspace, blobs, rescue

    def plan(self, goal: Goal, batches: Sequence[Batch]) -> Plan:
        """Plan the steps. Changes nothing. Raises Dropped unless every copy that it needs is there."""
        dry_run = DryRun(batches, self._blobs)
        plan = Plan(goal, str(self._rescue.new_folder("redo" if goal.redo else "undo")))
        temporary = f".buddy-undo-{os.urandom(4).hex()}"
        for number, node in enumerate(dry_run.touched):
            if step := self._step(node, dry_run, plan.folder, f"{temporary}-{number}"):
                plan.steps.append(step)
        self._find_twins(plan.steps)
        drafts = [step.shift for step in plan.steps if step.draft]
        gone = self._blobs.touch(op.new.stored for op in drafts if op.new)
        for _, _, _, new, copy in drafts:
            if new and not gone.isdisjoint(new.stored.split()) and not os.path.isfile(copy):
                raise Dropped
        folders = {str(folder) for path in dry_run.conflicts for folder in PurePath(path).parents}
        for path, conflict in dry_run.conflicts.items():
            name = f"{path} (file)" if path in folders else path
            plan.missed[path] = conflict.reason, self._whereabouts(name, conflict, plan)
        plan.staying = {node.path: why for node, why in dry_run.staying.items() if node.path}
        return plan

    def _step(self, node: Node, dry_run: DryRun, folder: str, temporary: str) -> Step | None:
        source, target = node.origin, node.path
        old, new = node.found if source else None, node.version if target else None
        rewritten = bool(old and new and not alike(old, new))
        if not (old or new) or (old and new and not (node.moved or rewritten or old.mode != new.mode)):
            return None
        step = Step(FileOp(source, old, target, new, node.copy))
        step.in_place = bool(new and rewritten and self._must_keep_inode(source, new))
        if old and (not new or node.moved or (rewritten and not step.in_place)):
            step.aside = os.path.join(_steady_folder(source, dry_run), temporary)
        if new and (not old or rewritten):
            step.draft = os.path.join(_steady_folder(target, dry_run), f"{temporary}-new")
        if old and not old.is_folder and (not new or rewritten):
            step.rescued = self._under(folder, source)
        return step

    def _find_twins(self, steps: Sequence[Step]) -> None:
        leaving = {step.shift.source for step in steps if step.rescued}
        surviving = surviving_twins(self._workspace, [step.shift for step in steps], self._blobs)
        twins = {key: path for key, path in surviving.items() if path not in leaving}
        for step in sorted(steps, key=lambda step: not step.in_place):
            if step.draft and (new := step.shift.new) and new.is_file and new.inode:
                own = step.shift.source if step.in_place else step.draft
                twin = twins.setdefault(identity(new.stamp), own)
                step.twin = "" if twin == own or step.in_place else twin

    def _must_keep_inode(self, path: str, wanted: Version) -> bool:
        """Tell whether a file must be rewritten in place.

        Replacing a file would cut its hard links, or change its owner. A link that the turn itself put here must
        be cut, since it shares its content with a file that is to stay as it is."""
        found = os.lstat(path)
        shared, foreign = found.st_nlink > 1, found.st_uid != self._rescue.path.stat().st_uid
        return wanted.is_file and (found.st_ino == wanted.inode if shared else foreign)

    def _whereabouts(self, path: str, conflict: Conflict, plan: Plan) -> str:
        _, wanted, holder = conflict
        if holder and holder.path:
            return holder.path
        if wanted and wanted.content is None:
            return self._in_sandbox(wanted)
        if not wanted or not wanted.is_file or self._blobs.touch([wanted.stored]):
            return ""
        plan.extracts.append(FileOp("", None, self._under(f"{plan.folder}-earlier", path), wanted))
        return plan.extracts[-1].target

    def _in_sandbox(self, version: Version) -> str:
        """Return where a confined command moved it, going by the date, which a move keeps."""
        folders = (folder for folder in self._rescue.folders() if folder.name.endswith(SANDBOX))
        for path in map(str, islice(chain.from_iterable(folder.rglob("*") for folder in folders), _MOST_SEARCHED)):
            if (stamp := look(path)) and stamp[2] == version.stamp[2] and alike(Version(stamp, None), version):
                return path
        return ""

    def _under(self, folder: str, path: str) -> str:
        if within(path, self._workspace):
            return os.path.join(folder, os.path.relpath(path, self._workspace))
        drive = "".join(filter(str.isalnum, PurePath(path).drive))
        return str(Path(folder, "(outside the workspace)", drive, *PurePath(path).parts[1:]))


def _steady_folder(path: str, dry_run: DryRun) -> str:
    """Return the nearest folder above a path that keeps its place throughout.

    It is on the same disk, so a rename reaches."""
    root, *names = PurePath(path).parent.parts
    steady = dry_run.tree.find(root)
    assert steady
    for name in names:
        node = steady.child(name)
        if not (node and node.origin and not node.moved and node.version.is_folder):
            break
        steady = node
    return steady.origin
