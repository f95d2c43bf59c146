"""Finds the files that were hard links to each other, so that they come back as links and not as copies."""

from collections.abc import Sequence

from buddy.undo.blob_store import BlobStore
from buddy.undo.renames import FileOp
from buddy.undo.scan import Scope, Survey
from buddy.undo.tree import Node
from buddy.undo.versions import Stamp, Version

Identity = tuple[int, int, int, int]


def identity(stamp: Stamp) -> Identity:
    """Return what all the names of one file share. The inode alone would not do, since inodes are used again."""
    return stamp[:4]


def surviving_twins(workspace: str, ops: Sequence[FileOp], blobs: BlobStore) -> dict[Identity, str]:
    """Return another name of each file that is to be made again, where the workspace still has one."""
    wanted = {identity(new.stamp): new for _, old, _, new, _ in ops if new and not old and new.is_file and new.inode}
    stamps = Survey(Scope(workspace), blobs.path).stamps if wanted else {}
    return {
        identity(stamp): path
        for path, stamp in stamps.items()
        if (version := wanted.get(identity(stamp))) and Node(path, Version(stamp, None)).holds(version, blobs)
    }
