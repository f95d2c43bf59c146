"""The queue's part of the list of sessions: unfinished runs, the most pressing first, and schedules."""

from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from buddy.text.i18n import tr
from buddy.text.plain import one_line

from ..panes.sidebar import SessionRow, State

if TYPE_CHECKING:
    from buddy.queue.records import Overview, Run, Schedule

SCHEDULE, MORE = "schedule:", "queue:more"
"""The start of a schedule's row id, and the id of the row that counts the runs which are not listed."""

_RUNS_SHOWN = 6
_STATES: dict[str, State] = {"waiting": "waiting", "running": "working", "queued": "queued"}
_LAST_STATES: dict[str, State] = {"failed": "failed", "stopped": "stopped"}


def queue_rows(overview: "Overview", folder: str, shown: str, zone: str | None) -> list[SessionRow | str]:
    """Return the queue's rows. `folder` is the launch's, `shown` the session on screen, and `zone` the reader's."""
    rows: list[SessionRow | str] = []
    runs = sorted(overview.runs, key=lambda run: (list(_STATES).index(run.status), run.created))
    listed = [run for place, run in enumerate(runs) if place < _RUNS_SHOWN or run.id == shown]
    if runs:
        rows += [_heading(tr("Queue"), overview), *(_run_row(run, folder, shown) for run in listed)]
    if more := len(runs) - len(listed):
        rows.append(SessionRow(MORE, tr("{count} more", count=more), "idle", "buddy queue"))
    if overview.schedules:
        rows += [_heading(tr("Schedules"), overview), *(_schedule_row(one, zone) for one in overview.schedules)]
    if overview.undelivered:
        rows.append("✗ " + tr("{count} not delivered", count=len(overview.undelivered)))
    return rows


def _heading(name: str, overview: "Overview") -> str:
    return name if overview.workers else f"{name} · {tr('no worker')}"


def _run_row(run: "Run", folder: str, shown: str) -> SessionRow:
    facts = run.schedule or (run.id if run.job.folder == folder else one_line(Path(run.job.folder).name))
    return SessionRow(run.id, one_line(run.title), _STATES[run.status], facts, shown=run.id == shown)


def _schedule_row(schedule: "Schedule", zone: str | None) -> SessionRow:
    state = _LAST_STATES.get(schedule.last.status, "idle") if schedule.last else "idle"
    return SessionRow(SCHEDULE + schedule.name, schedule.name, state, next_time(schedule, zone, short=True))


def next_time(schedule: "Schedule", zone: str | None, *, short: bool = False) -> str:
    """Return when it is due, with its time zone if the reader's clock then shows another time."""
    from buddy.queue.cron import day_and_time

    if schedule.due is None:
        return tr("paused")
    due = schedule.cron.local(schedule.due)
    if due.utcoffset() == due.astimezone(ZoneInfo(zone) if zone else None).utcoffset():
        return day_and_time(due)
    place = schedule.cron.timezone
    return f"{due:%m-%d %H:%M} {place.rpartition('/')[2]}" if short else f"{day_and_time(due)} ({place})"
