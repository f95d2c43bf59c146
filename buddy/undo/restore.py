"""One undo or redo from start to end: plan, record the plan, act. All of this blocks."""

import contextlib
import os
from collections.abc import Sequence

from buddy.host.rescue import Rescue
from buddy.undo import execute
from buddy.undo.blob_store import BlobStore
from buddy.undo.claims import Claims, is_running
from buddy.undo.plans import Goal, Plan, Planner
from buddy.undo.renames import Batch
from buddy.undo.scan import Scope


class Unfinished(Exception):
    """Some files have changed. The plan stays on record, for the next undo to finish."""

    def __init__(self, obstacle: execute.Obstacle) -> None:
        super().__init__(obstacle)
        self.obstacle = obstacle


class Restorer:
    """A plan's row says how far it got: `preparing`, `completing` or `done`. It goes once the log has the outcome."""

    def __init__(self, workspace: str, blobs: BlobStore, rescue: Rescue) -> None:
        self._workspace, self._blobs, self._claims = workspace, blobs, Claims(blobs)
        self._planner = Planner(workspace, blobs, rescue)

    def run(self, session: str, goal: Goal, batches: Sequence[Batch]) -> Plan:
        """Plan and carry out an undo or a redo. Raises Dropped or Obstacle with nothing changed, or else Unfinished."""
        plan = self._planner.plan(goal, batches)
        paths = [path for s in plan.steps for path in (s.shift.source, s.shift.target, s.aside, s.draft) if path]
        self._claims.take(session, plan.name, Scope(named=paths), insist=True)
        try:
            self._save(session, plan, "preparing")
            try:
                execute.prepare(plan, self._blobs)
                self._save(session, plan, "completing")
            except Exception:
                self._blobs.rollback()
                self._abandon(session, plan)
                raise
            self._complete(session, plan)
        finally:
            self._claims.release(session, plan.name)
        return plan

    def resume(self, session: str) -> Plan | None:
        """Settle what was cut short in this folder. Gives this session's plan, if its outcome is yet to be logged."""
        query = "SELECT session, process, stage, plan FROM plans WHERE workspace = ? OR session = ?"
        own = None
        for owner, process, stage, text in self._blobs.run(query, ascii(self._workspace), session):
            plan = Plan.from_json(text)
            if owner == session:
                own = self._settle(owner, plan, stage)
            elif not is_running(process, plan.made):
                with contextlib.suppress(Unfinished):  # its own session will say why
                    self._settle(owner, plan, stage)
        return own

    def forget(self, session: str) -> None:
        self._blobs.run("DELETE FROM plans WHERE session = ?", session)
        self._blobs.commit()

    def _settle(self, session: str, plan: Plan, stage: str) -> Plan | None:
        if stage == "preparing":
            self._abandon(session, plan)
            return None
        if stage == "completing":
            self._complete(session, plan)
        return plan

    def _abandon(self, session: str, plan: Plan) -> None:
        try:
            execute.abandon(plan)
        except execute.Obstacle as obstacle:
            raise Unfinished(obstacle) from obstacle
        self.forget(session)

    def _complete(self, session: str, plan: Plan) -> None:
        try:
            execute.complete(plan)
        except execute.Obstacle as obstacle:
            self._save(session, plan, "completing")
            raise Unfinished(obstacle) from obstacle
        self._save(session, plan, "done")

    def _save(self, session: str, plan: Plan, stage: str) -> None:
        row = session, ascii(self._workspace), os.getpid(), stage, plan.to_json()
        self._blobs.run("REPLACE INTO plans VALUES (?, ?, ?, ?, ?)", *row)
        self._blobs.commit()
