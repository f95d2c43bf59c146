"""Carries out a plan, in two halves. Both survive a kill at any point.

`prepare` writes all new content and all rescued copies, and sets aside what is to move or go. Until it has ended,
`abandon` puts everything as it was. After that, `complete` may be repeated until it succeeds."""

import contextlib
import errno
import filecmp
import os
import shutil
import stat
from collections.abc import Iterator
from itertools import count
from pathlib import PurePath

from buddy.common import system
from buddy.host import disk
from buddy.undo.blob_store import BlobStore
from buddy.undo.plans import Plan, Step
from buddy.undo.renames import FileOp
from buddy.undo.versions import Version, look


class Obstacle(Exception):
    def __init__(self, path: str, error: OSError) -> None:
        super().__init__(path, error)
        self.path, self.error = path, error


def prepare(plan: Plan, blobs: BlobStore) -> None:
    for step in plan.steps:  # first, since a rescued link to a held file could not be removed again
        if step.in_place or step.aside:
            with _at(step.shift.source):
                disk.require_free(PurePath(step.shift.source))
    for path, mode in _locked_folders(plan):
        with _at(path):
            os.chmod(path, mode | stat.S_IRWXU)
    for step in plan.steps:
        with _at(step.shift.target or step.shift.source):
            if step.draft and not (step.twin and _link(step.twin, step.draft)):
                _write(step.draft, step.shift, blobs)
            if step.rescued:
                _rescue(step.shift.source, step.rescued, may_link=not step.in_place)
    for op in plan.extracts:
        with _at(op.target):
            os.makedirs(os.path.dirname(op.target), exist_ok=True)
            _write(op.target, op, blobs)
    for step in sorted(plan.steps, key=lambda step: step.shift.source, reverse=True):
        with _at(step.shift.source):
            if step.rescued and not _is_untouched(step.shift.source, step.shift.old):
                raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))
            if step.in_place and os.access(step.shift.source, os.W_OK):
                open(step.shift.source, "r+b").close()  # fails now, rather than later, if a program holds it
            if step.aside:
                os.rename(step.shift.source, step.aside)


def abandon(plan: Plan) -> None:
    for step in sorted(plan.steps, key=lambda step: step.shift.source):
        with _at(step.shift.source or step.shift.target):
            if os.path.lexists(step.draft):
                _discard(step.draft)
            if os.path.lexists(step.aside):
                _place(step.aside, step.shift.source, plan)
            if _are_equal(step.rescued, step.shift.source):
                _discard(step.rescued)
            if step.rescued and os.path.lexists(_partial(step.rescued)):
                _discard(_partial(step.rescued))
    for path, mode in reversed(list(_locked_folders(plan))):
        with contextlib.suppress(OSError):
            os.chmod(path, mode)
    shutil.rmtree(f"{plan.folder}-earlier", ignore_errors=True)
    for folder, _, _ in os.walk(plan.folder, topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(folder)


def complete(plan: Plan) -> None:
    arriving = sorted((step for step in plan.steps if step.shift.new), key=lambda step: step.shift.target)
    for step in arriving:
        with _at(step.shift.target):
            if os.path.lexists(waiting := _arrival(step)):
                _place(waiting, step.shift.target, plan)
            if step.in_place and os.path.lexists(step.draft):
                _overwrite(step, plan)
    for step in plan.steps:
        if step.aside != _arrival(step) and os.path.lexists(step.aside):
            with _at(step.shift.source):
                _remove(step, plan)
    for step in reversed(arriving):  # last, since a folder may not be writable once it has its mode
        _, old, target, new, _ = step.shift
        if new and target not in plan.missed and (stamp := look(target)) and not stat.S_ISLNK(new.mode):
            due = new.is_folder or step.in_place or (old and old.mode != new.mode)
            if due and stamp[0] != new.mode and stat.S_IFMT(stamp[0]) == new.kind:
                with contextlib.suppress(OSError):  # some file systems have no modes
                    os.chmod(target, stat.S_IMODE(new.mode))


def _arrival(step: Step) -> str:
    """Return the temporary name of what is to take the target's."""
    if not step.shift.new:
        return ""
    return step.draft if step.draft and not step.in_place else step.aside


def _link(twin: str, path: str) -> bool:
    """Make a hard link, and tell whether that worked. The twin may be on another disk by now."""
    with contextlib.suppress(OSError):
        os.link(twin, path)
        return True
    return False


def _write(path: str, op: FileOp, blobs: BlobStore) -> None:
    source, old, target, new, copy = op
    assert new
    if new.is_folder:
        os.mkdir(path)
        return
    if new.content and stat.S_ISLNK(new.mode):
        os.symlink(new.content, path)
        return
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if new.content is None or (copy and blobs.touch([new.content])):
            with open(copy, "rb") as rescued:
                shutil.copyfileobj(rescued, file)
        else:
            file.writelines(blobs.get(new.content))
    if old:
        with contextlib.suppress(OSError):  # some file systems have no access lists
            system.copy_access_list(source, path)
    with contextlib.suppress(OSError):  # some file systems have no modes or attributes
        if old:
            shutil.copystat(source, path)
        # A file that is changed back gets today's date, so that build tools notice.
        if source == target and new.content is not None:
            os.utime(path)
        else:
            os.utime(path, ns=(new.stamp[2], new.stamp[2]))
        os.chmod(path, stat.S_IMODE(new.mode))


def _rescue(path: str, rescued: str, *, may_link: bool = False) -> None:
    """Make sure that the rescue folder has what is at `path`."""
    if _are_equal(path, rescued):
        return
    os.makedirs(os.path.dirname(rescued), exist_ok=True)
    rescued = _free_name(rescued)
    # A file with other names could be changed through them.
    if may_link and (found := os.lstat(path)).st_nlink == 1 and stat.S_ISREG(found.st_mode):
        with contextlib.suppress(OSError):  # it is on another disk, or one without hard links
            os.link(path, rescued)
            return
    if os.path.lexists(partial := _partial(rescued)):
        _discard(partial)
    shutil.copy2(path, partial, follow_symlinks=False)
    os.rename(partial, rescued)


def _place(waiting: str, path: str, plan: Plan) -> None:
    """Give an arriving file its final name.

    If the name has been taken since the plan was made, the rescue folder gets it instead."""
    folder = os.path.dirname(path)
    above = next(parent for parent in map(str, PurePath(path).parents) if os.path.lexists(parent))
    if os.path.lexists(path) or not os.path.isdir(above) or os.path.realpath(folder) != folder:
        plan.missed[path] = "taken", _divert(waiting, path, plan)
    else:
        disk.move(PurePath(waiting), PurePath(path))


def _overwrite(step: Step, plan: Plan) -> None:
    target = step.shift.target
    stamp = look(target)
    if target in plan.missed or not stamp or not stat.S_ISREG(stamp[0]):
        plan.missed[target] = "changed", _divert(step.draft, target, plan)
        return
    if not _are_equal(step.draft, target):
        _rescue(target, step.rescued)
        if not os.access(target, os.W_OK):
            os.chmod(target, stamp[0] | stat.S_IWUSR)
        shutil.copyfile(step.draft, target)
    _discard(step.draft)


def _remove(step: Step, plan: Plan) -> None:
    if step.rescued:
        if not os.path.lexists(step.rescued):
            _rescue(step.aside, step.rescued)
        _discard(step.aside)
    elif os.listdir(step.aside):  # caches, or something that was saved there a moment ago
        _divert(step.aside, step.shift.source, plan)
    else:
        os.rmdir(step.aside)


def _divert(waiting: str, path: str, plan: Plan) -> str:
    os.makedirs(plan.folder, exist_ok=True)
    return str(shutil.move(waiting, _free_name(os.path.join(plan.folder, os.path.basename(path)))))


def _discard(path: str) -> None:
    """Delete a path for good. This is only for undo's own drafts, and for what the rescue folder has."""
    if stat.S_ISDIR(os.lstat(path).st_mode):
        os.rmdir(path)
    else:
        disk.remove(PurePath(path))


def _are_equal(one: str, other: str) -> bool:
    if os.path.islink(one) or os.path.islink(other):
        return os.path.islink(one) and os.path.islink(other) and os.readlink(one) == os.readlink(other)
    filecmp.clear_cache()
    return os.path.isfile(one) and os.path.isfile(other) and filecmp.cmp(one, other, shallow=False)


def _is_untouched(path: str, found: Version | None) -> bool:
    return bool(found and (stamp := look(path)) and stamp[1:3] == found.stamp[1:3])


def _free_name(path: str) -> str:
    stem, suffix = os.path.splitext(path)
    names = (f"{stem} ({number}){suffix}" if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _partial(rescued: str) -> str:
    return os.path.join(os.path.dirname(rescued), ".buddy-partial")


def _locked_folders(plan: Plan) -> Iterator[tuple[str, int]]:
    for source, old, *_ in sorted((step.shift for step in plan.steps), key=lambda op: op.source):
        if old and old.is_folder and ~old.mode & stat.S_IRWXU:
            yield source, stat.S_IMODE(old.mode)


@contextlib.contextmanager
def _at(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Obstacle(path, error) from error
