"""The renames that a call announces. They run in order, so one may move what an earlier one put in place."""

import os
from collections.abc import Sequence
from typing import NamedTuple


class Move(NamedTuple):
    source: str
    target: str
    made: int = 0
    """How many of the folders above the target are made for it."""
    inode: int | None = None
    """Of what it moves."""


def plan(pairs: Sequence[tuple[str, str]]) -> list[Move]:
    """Call before any of them runs."""
    moves: list[Move] = []
    for source, target in pairs:
        made, folder = 0, os.path.dirname(target)
        while _inode_after(moves, folder) is None and folder != os.path.dirname(folder):
            made, folder = made + 1, os.path.dirname(folder)
        moves.append(Move(source, target, made, _inode_after(moves, source, made_folders=False)))
    return moves


def completed_moves(moves: Sequence[Move]) -> list[Move]:
    """Return the moves that ran, up to the last whose target holds what it moved.

    A call can fail or be killed part-way."""
    planned = {move.inode for move in moves}
    for count, move in reversed(list(enumerate(moves, 1))):
        found = _inode(move.target)
        # A move to another disk makes a new inode.
        if found is not None and (found == move.inode or (found not in planned and _inode(move.source) is None)):
            return list(moves[:count])
    return []


def _inode_after(moves: Sequence[Move], path: str, *, made_folders: bool = True) -> int | None:
    """Return the inode that will be at `path`. With `made_folders`, 0 for one that is sure to be there by then."""
    for move in reversed(moves):
        if _within(path, move.target):
            path = move.source + path[len(move.target) :]
        elif made_folders and _within(move.target, path):
            return 0
        elif _within(path, move.source):
            return None
    return _inode(path)


def _within(path: str, top: str) -> bool:
    return path == top or path.startswith(top + os.sep)


def _inode(path: str) -> int | None:
    try:
        return os.lstat(path).st_ino
    except OSError:
        return None
