"""What undo says afterwards about what it did."""

import errno
import os
from dataclasses import dataclass

from buddy.host.rescue import DAYS
from buddy.text.i18n import later, tr
from buddy.text.plain import one_line
from buddy.undo.coverage_text import Shown, listed, outermost
from buddy.undo.dry_run import KeepReason, Reason
from buddy.undo.execute import Obstacle
from buddy.undo.plans import Plan

_MOST_EXPLAINED = 20
_IN_USE = (32, 33)  # Windows's sharing and lock violations
_MISSED: dict[Reason, str] = {
    "changed": later("Not put back, since it has changed again: {paths}."),
    "taken": later("Not put back, since something else is in its place: {paths}."),
    "uncovered": later("Not put back, since undo has no copy: {paths}."),
    "unsure": later("Not put back, since the change may be yours or another session's: {paths}."),
}
_STAYING: dict[KeepReason, str] = {
    "changed": later("Kept, since they have changed again: {paths}"),
    "unsure": later("Kept, since they may be yours or another session's: {paths}"),
    "uncovered": later("Kept, since undo does not cover them: {paths}"),
    "last copy": later("Kept, since they may hold what could not be put back: {paths}"),
    "occupied": later("Folders that stay, since they hold other files: {paths}"),
}


@dataclass(frozen=True)
class UndoReport:
    """How one undo or redo went."""

    plan: Plan
    shown: Shown

    @property
    def complete(self) -> bool:
        return not self.plan.missed and set(self.plan.staying.values()) <= {"occupied"}

    @property
    def _restored(self) -> set[str]:
        return {step.shift.target for step in self.plan.steps} - {"", *self.plan.missed}

    @property
    def _removed(self) -> set[str]:
        return {step.shift.source for step in self.plan.steps if not step.shift.target} - self._restored

    def for_user(self) -> list[str]:
        """Return the report as lines of plain text."""
        lines = [self._heading()]
        if restored := self._restored:
            lines.append(tr("Restored: {paths}", paths=listed(restored, self.shown, 20)))
        if removed := self._removed:
            lines.append(tr("Removed: {paths}", paths=listed(removed, self.shown, 20)))
        lines += self._missed()
        for why, sentence in _STAYING.items():
            if paths := [path for path, reason in self.plan.staying.items() if reason == why]:
                lines.append(tr(sentence, paths=listed(outermost(paths), self.shown, 200)))
        if any(step.rescued for step in self.plan.steps):
            folder = self.plan.folder
            lines.append(tr("What was removed or replaced stays for {days} days in {folder}", days=DAYS, folder=folder))
        return lines

    def _heading(self) -> str:
        goal = self.plan.goal
        message = self.shown(goal.path) if goal.path else one_line(goal.message, 60)
        if not (self._restored or self._removed):
            if self.complete:
                return tr("Nothing needed changing for “{message}”.", message=message)
            return tr("Nothing could be changed for “{message}”.", message=message)
        if goal.redo and self.complete:
            return tr("Redid the changes of “{message}”.", message=message)
        if goal.redo:
            return tr("Redid only some of the changes of “{message}”.", message=message)
        if self.complete:
            return tr("Undid the changes of “{message}”.", message=message)
        return tr("Undid only some of the changes of “{message}”.", message=message)

    def _missed(self) -> list[str]:
        """Describe what undo could not do.

        Every path is named, however many there are. Those whose content has a place of its own get a line each."""
        missed, earlier = sorted(self.plan.missed.items()), f"{self.plan.folder}-earlier"
        lines, rest = [], {reason: list[str]() for reason in _MISSED}
        for number, (path, (reason, place)) in enumerate(missed):
            if place and (number < _MOST_EXPLAINED or not place.startswith(earlier)):
                where = tr("Its content from then is in {path}", path=listed([place], self.shown, 1))
                lines.append(f"{tr(_MISSED[reason], paths=listed([path], self.shown, 1))} {where}")
            else:
                rest[reason].append(path)
        lines += [tr(_MISSED[why], paths=listed(paths, self.shown, len(paths))) for why, paths in rest.items() if paths]
        if any(place.startswith(earlier) for _, (_, place) in missed[_MOST_EXPLAINED:]):
            lines.append(tr("Their content from then is in {path}", path=earlier))
        return lines

    def for_model(self) -> str:
        goal = self.plan.goal
        subject = f"to {self.shown(goal.path)}" if goal.path else f"of the turn {one_line(goal.message, 60)!r}"
        verb = "redid" if goal.redo else "undid"
        if not (self._restored or self._removed):
            verb = "tried to redo" if goal.redo else "tried to undo"
        text = f"The user {verb} the file changes {subject}."
        if restored := self._restored:
            text += f" Restored: {listed(restored, self.shown, 30)}. Read them again before use."
        if removed := self._removed:
            text += f" Removed: {listed(removed, self.shown, 30)}."
        if left := {*self.plan.missed, *self.plan.staying}:
            text += f" Left as they are: {listed(left, self.shown, 30)}."
        return text


def about_obstacle(obstacle: Obstacle, shown: Shown, *, begun: bool) -> str:
    error, path = obstacle.error, listed([obstacle.path], shown, 1)
    if error.errno == errno.EBUSY or getattr(error, "winerror", None) in _IN_USE:
        cause = tr("Another program is using {path}. Close it there.", path=path)
    else:
        reason = error.strerror or os.strerror(error.errno or errno.EIO)
        cause = tr("Could not restore {path}: {reason}.", path=path, reason=reason)
    if begun:
        return tr("This stopped part-way, and nothing is lost. {cause} The next undo finishes it.", cause=cause)
    return tr("No file was changed. {cause} Try again once that is mended.", cause=cause)
