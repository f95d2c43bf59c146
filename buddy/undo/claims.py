"""Keeps apart the work of sessions that share a folder, in one process or several.

A command may change anything in its folder, so commands take turns. A call that names its paths need not wait, since
its changes can be told from a command's."""

import contextlib
import json
import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from buddy.undo.blob_store import BlobStore, Dropped
from buddy.undo.comparing import doubting, is_under, outside, without
from buddy.undo.scan import Scope
from buddy.undo.versions import Record, within

_DAY = 86_400


class _Claim(NamedTuple):
    tree: str
    named: list[str]
    began: float
    ended: float | None
    record: str | None


class Claims:
    def __init__(self, blobs: BlobStore) -> None:
        self._blobs = blobs

    def take(self, session: str, call: str, scope: Scope, *, insist: bool) -> bool:
        """Claim the folder for a command.

        Return False if another session's command is running in the folder, unless the caller insists."""
        now = time.time()
        self._blobs.run("DELETE FROM claims WHERE began < ?", now - _DAY)  # a write, so other processes wait from here
        if scope.tree and not insist and any(_meets(claim, scope) for claim in self._others(session, now)):
            return False
        row = session, call, json.dumps(scope.tree), json.dumps(scope.paths), os.getpid(), now
        self._blobs.run("REPLACE INTO claims VALUES (?, ?, ?, ?, ?, ?, NULL)", *row)
        return True

    def release(self, session: str, call: str, killed_at: float | None = None) -> None:
        update = "UPDATE claims SET ended = ? WHERE (session, call) = (?, ?) AND ended IS NULL"
        self._blobs.run(update, killed_at or time.time(), session, call)

    def own_part(self, record: Record, session: str, scope: Scope, began: float, killed_at: float | None) -> Record:
        """Return a command's record, less what others did while it ran. What could be either's is marked as unsure."""
        named = set(scope.paths)
        for claim in self._others(session, began):
            if claim.record:
                with contextlib.suppress(Dropped):
                    record = without(record, Record.load(self._blobs, claim.record))
            elif not claim.tree:
                record = outside(record, claim.named)
            # The record of a command that began and ended meanwhile has accounted for all of its work.
            accounted = claim.ended and (claim.began > began or not claim.record)
            if _meets(claim, scope) and not accounted and claim.began < (killed_at or time.time()):
                record = doubting(record, lambda change: not is_under(change.path, named))
        return record

    def _others(self, session: str, since: float) -> Iterator[_Claim]:
        """Yield the claims of other sessions that are running, or ended after `since`."""
        query = """SELECT tree, named, process, began, claims.ended, record FROM claims
            LEFT JOIN watches USING (session, call)
            WHERE session != ? AND (claims.ended IS NULL OR claims.ended > ?) ORDER BY claims.ended NULLS LAST"""
        for tree, named, process, began, ended, record in self._blobs.run(query, session, since):
            if ended or is_running(process, began):
                yield _Claim(json.loads(tree), json.loads(named), began, ended, record)


def is_running(process: int, since: float) -> bool:
    """Tell whether the process that had this id at that time still runs."""
    import psutil

    try:
        found = psutil.Process(process)
        return bool(found.create_time() < since + 2 and found.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def _meets(claim: _Claim, scope: Scope) -> bool:
    return bool(claim.tree) and (within(claim.tree, scope.tree) or within(scope.tree, claim.tree))
