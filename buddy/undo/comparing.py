"""From two snapshots to a record of what one call did, and of that alone."""

import os
from collections.abc import Callable, Collection, Sequence, Set
from pathlib import PurePath

from buddy.host.sensitive import PLACEHOLDERS
from buddy.undo.moves import Move, completed_moves
from buddy.undo.scan import UNREMARKED
from buddy.undo.versions import UNSURE, Change, Record, Snapshot, same


def compare(before: Snapshot, after: Snapshot, planned: Sequence[Move]) -> Record:
    paths = [
        *(path for path, version in after.items() if before.get(path) is not version),
        *before.keys() - after.keys(),
    ]
    pairs = [Change(path, before.get(path), after.get(path)) for path in sorted(paths)]
    came = {new.inode for _, old, new in pairs if new and not (old and old.inode == new.inode)}
    went = {old.inode for _, old, new in pairs if old and not (new and old.inode == new.inode)}
    changes, replaced = [], set()
    for change in pairs:
        path, old, new = change
        # A path that looks the same counts if a rename put another thing there, or in its folder's place.
        swapped = old and new and old.inode != new.inode and (old.inode in came or new.inode in went)
        if swapped or os.path.dirname(path) in replaced:
            replaced.add(path)
        if (path in replaced or not same(old, new)) and _matters(change):
            changes.append(change)
    anything = any(not same(old, new) for _, old, new in changes)
    return Record(changes if anything else [], completed_moves(planned))


def _matters(change: Change) -> bool:
    sides = [version for version in (change.before, change.after) if version]
    name = os.path.basename(change.path)
    passed_over = name in UNREMARKED and all(version.content is None for version in sides)
    # The sandbox's placeholders come and go with other commands, such as background jobs.
    placeholder = name in PLACEHOLDERS and all(version.is_folder for version in sides)
    return bool(sides) and not (passed_over or placeholder)


def without(record: Record, theirs: Record) -> Record:
    """Take out what another session did meanwhile."""
    record = outside(record, [path for move in theirs.moves for path in (move.source, move.target)])
    changes = {change.path: change for change in record.changes}
    for path, before, after in theirs.changes:
        if (own := changes.pop(path, None)) is None:
            continue
        if same(own.before, before) and not (after and after.is_unsure):
            own = own._replace(before=after)
        elif same(own.after, after):
            own = own._replace(after=before)
        else:
            own = own._replace(after=UNSURE)
        if not same(own.before, own.after):
            changes[path] = own
    return Record(sorted(changes.values()), record.moves)


def outside(record: Record, paths: Collection[str]) -> Record:
    """Take out the changes at and under these paths, and to folders that were made for them."""
    tops = set(paths)
    folders = {str(folder) for path in tops for folder in PurePath(path).parents}
    changes = [c for c in record.changes if not (is_under(c.path, tops) or (c.path in folders and not c.before))]
    return Record(changes, record.moves)


def doubting(record: Record, doubted: Callable[[Change], bool]) -> Record:
    """Mark the changes that may be someone else's."""
    return Record([c._replace(after=UNSURE) if doubted(c) else c for c in record.changes], record.moves)


def is_under(path: str, tops: Set[str]) -> bool:
    return path in tops or not tops.isdisjoint(map(str, PurePath(path).parents))
