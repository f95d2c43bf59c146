"""Takes a snapshot before a call and compares after it. All of this blocks, and runs on undo's own thread."""

import contextlib
import os
import shutil
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from buddy.undo.blob_store import BlobStore, Dropped
from buddy.undo.claims import Claims
from buddy.undo.comparing import compare, doubting
from buddy.undo.moves import Move, plan
from buddy.undo.scan import UNREMARKED, Gap, Scope, Survey
from buddy.undo.versions import Change, Record, Snapshot, Version, save, within

HEARTBEAT = 0.2
_LONGEST_DELTA = 500
_DAY = 86_400


@dataclass
class Watch:
    """A call in progress. It is kept in the blob store too, so that a kill does not lose it."""

    session: str
    call: str
    scope: Scope
    before: Snapshot
    moves: list[Move]
    began: float


class Recorder:
    def __init__(self, path: Path, cap: int) -> None:
        self.blobs, self._path, self._cap = BlobStore(path), path, cap
        self.claims = Claims(self.blobs)
        self._known: Snapshot = {}
        """The latest snapshot of the tree, which spares reading its files again."""
        self._base: Snapshot = {}
        self._base_name = ""
        """An earlier one that is in the blob store. Later ones are saved as their differences from it."""
        self._evictions = -1
        self._huge = False

    def gaps(self, scope: Scope) -> dict[str, Gap] | None:
        """Return what would not be covered, or None if the tree as a whole would not."""
        survey = self._survey(scope)
        survey.leave_out(self._known, self._budget())
        return None if self._huge and scope.tree else survey.gaps

    def uncovered(self, tree: str, paths: Sequence[str]) -> list[str]:
        """Return those of the paths that are, hold or lie in something that a confined command could destroy for good.

        The sandbox keeps secrets and version control from it."""
        if (gaps := self.gaps(Scope(tree))) is None:
            return list(paths)
        tops = [gap for gap, why in gaps.items() if why != "secret" and os.path.basename(gap) not in UNREMARKED]
        return [p for p in paths if not within(p, tree) or any(within(p, top) or within(top, p) for top in tops)]

    def begin(
        self, session: str, call: str, scope: Scope, stop: threading.Event
    ) -> tuple[Watch, dict[str, Gap] | None]:
        """Save what the call may change. Also gives the `gaps`."""
        began, survey = time.time(), self._survey(scope)
        lost_tree = bool(scope.tree) and self._huge
        scope = replace(scope, tree="") if lost_tree else scope
        if scope.tree:
            self._refresh(scope.tree)
        before = self._snapshot(survey, self._known if scope.tree else {}, stop)
        base, difference = self._against_base(scope.tree, before) if scope.tree else ("", dict(before))
        moves = plan(scope.moves)
        snapshot = self.blobs.put_json([asdict(scope), moves, began, base, difference])
        self.blobs.run("REPLACE INTO watches VALUES (?, ?, ?, ?, NULL, NULL)", session, call, snapshot, time.time())
        return Watch(session, call, scope, before, moves, began), None if lost_tree else survey.gaps

    def beat(self, watch: Watch) -> None:
        self.blobs.run(
            "UPDATE watches SET alive = ? WHERE (session, call) = (?, ?)", time.time(), watch.session, watch.call
        )

    def finish(self, watch: Watch, killed_at: float | None = None) -> str | None:
        """Save what changed, and give the record's name. What changed after `killed_at` is the user's own work."""
        survey = Survey(watch.scope, self._path, watch.before)
        after = self._snapshot(survey, watch.before)
        if watch.scope.tree:
            self._known = after
        record = compare(watch.before, after, watch.moves)
        if record and watch.scope.tree:
            record = self.claims.own_part(record, watch.session, watch.scope, watch.began, killed_at)
        if killed_at:
            moment = (killed_at + 2 * HEARTBEAT) * 1e9

            def written_later(change: Change) -> bool:
                stamp = survey.stamps.get(change.path)
                return bool(stamp and change.after and not change.after.is_folder and max(stamp[2::2]) > moment)

            record = doubting(record, written_later)
        return record.save(self.blobs) if record else None

    def record_of(self, session: str, call: str) -> Record:
        """Return what a call changed, if it ended within the last day."""
        for (name,) in self.blobs.run("SELECT record FROM watches WHERE (session, call) = (?, ?)", session, call):
            with contextlib.suppress(Dropped):
                return Record.load(self.blobs, name) if name else Record()
        return Record()

    def close(self, session: str, call: str, record: str | None) -> None:
        """Call once the record is in the session's log."""
        now = time.time()
        self.blobs.run(
            "UPDATE watches SET record = ?, ended = ? WHERE (session, call) = (?, ?)", record, now, session, call
        )
        self.blobs.run("DELETE FROM watches WHERE ended < ?", now - _DAY)
        self.claims.release(session, call)
        if self.blobs.size > self._cap:
            self.blobs.touch([self._base_name, *(version.stored for version in self._known.values())])
            if record:  # a call that rewrites a large tree must not push out the very copies that it needs
                with contextlib.suppress(Dropped):
                    changes = Record.load(self.blobs, record).changes
                    self.blobs.touch([record, *(change.before.stored for change in changes if change.before)])
            self.blobs.trim(self._cap)

    def unfinished(self, session: str) -> list[str]:
        rows = self.blobs.run("SELECT call FROM watches WHERE session = ? AND ended IS NULL ORDER BY alive", session)
        return [call for (call,) in rows]

    def recover(self, session: str, call: str) -> str | None:
        """Do what `finish` does, for a call whose process was killed."""
        [(snapshot, alive)] = self.blobs.run(
            "SELECT snapshot, alive FROM watches WHERE (session, call) = (?, ?)", session, call
        )
        self.claims.release(session, call, alive)
        with contextlib.suppress(Dropped):
            scope, moves, began, base, difference = self.blobs.get_json(snapshot)
            merged = (self.blobs.get_json(base) if base else {}) | difference
            before = {path: Version.from_json(version) for path, version in merged.items() if version}
            scope.pop("copies", None)  # format 1 had it
            self._evictions = -1
            return self.finish(Watch(session, call, Scope(**scope), before, [Move(*m) for m in moves], began), alive)
        return None

    def _budget(self) -> int:
        """Return the bytes that one snapshot may take.

        It must leave room for the next, and never fill the log's disk."""
        return min(self._cap // 2, shutil.disk_usage(self._path.parent).free // 3 + self.blobs.size // 2)

    def _survey(self, scope: Scope) -> Survey:
        self._huge |= bool(scope.tree) and Path.home().resolve().is_relative_to(scope.tree)
        survey = Survey(replace(scope, tree="") if self._huge else scope, self._path)
        self._huge |= survey.huge
        return survey

    def _snapshot(self, survey: Survey, known: Snapshot, stop: threading.Event | None = None) -> Snapshot:
        fresh: Snapshot = {}
        for path in survey.leave_out(known, self._budget()):
            if stop and stop.is_set():
                raise InterruptedError
            if path not in survey.gaps:
                fresh[path] = save(path, survey.stamps[path], self.blobs)
                if fresh[path].content is None:
                    survey.gaps[path] = "unreadable"
        fresh |= {path: Version(survey.stamps[path], None) for path in survey.gaps if path in survey.stamps}
        snapshot = known | fresh
        nothing_gone = len(snapshot) == len(survey.stamps)
        return snapshot if nothing_gone else {path: snapshot[path] for path in survey.stamps}

    def _refresh(self, tree: str) -> None:
        """Start from an earlier process's snapshot, and forget whatever the cap has dropped since."""
        if not self._known:
            for (name,) in self.blobs.run("SELECT content FROM bases WHERE workspace = ?", ascii(tree)):
                with contextlib.suppress(Dropped):
                    self._base = {path: Version.from_json(data) for path, data in self.blobs.get_json(name).items()}
                    self._known, self._base_name = self._base, name
        if self._evictions != (evictions := self.blobs.evictions):
            if gone := self.blobs.touch([self._base_name, *(version.stored for version in self._known.values())]):
                self._known = {path: v for path, v in self._known.items() if gone.isdisjoint(v.stored.split())}
                self._base_name = ""
            self._evictions = evictions

    def _against_base(self, tree: str, snapshot: Snapshot) -> tuple[str, dict[str, Version | None]]:
        self._known, base = snapshot, self._base
        difference: dict[str, Version | None] = {path: v for path, v in snapshot.items() if base.get(path) != v}
        difference |= dict.fromkeys(base.keys() - snapshot.keys())
        if not self._base_name or len(difference) > _LONGEST_DELTA:
            self._base, self._base_name, difference = snapshot, self.blobs.put_json(snapshot), {}
            self.blobs.run("REPLACE INTO bases VALUES (?, ?)", ascii(tree), self._base_name)
        return self._base_name, difference
