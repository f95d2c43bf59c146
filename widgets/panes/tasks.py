"""The model's task list, and the goal that it serves."""

from collections.abc import Sequence

from textual.content import Content

from buddy.events.calls import Task
from buddy.service.snapshot import Snapshot
from buddy.text.i18n import tr
from buddy.text.plain import one_line

from ..text_bar import muted
from .section import PANEL_WIDTH, Section

_MARKS = {
    "pending": ("○", "$quiet", ""),
    "active": ("▸", "$primary", "bold"),
    "done": ("✓", "$success", "$quiet"),
}
_MOST_SHOWN = 8


class TaskList(Section):
    def show_state(self, session: Snapshot) -> None:
        tasks, goal = session.tasks, session.goal
        lines = _item("◎", "$accent", goal.text, "") if goal and goal.status == "active" else []
        first = _first_shown(tasks)
        for task in tasks[first : first + _MOST_SHOWN]:
            mark, mark_style, style = _MARKS[task["status"]]
            lines += _item(mark, mark_style, task["text"], style)
        if len(tasks) > _MOST_SHOWN:
            lines.append(muted("  " + tr("and {count} more", count=len(tasks) - _MOST_SHOWN)))
        done = sum(task["status"] == "done" for task in tasks)
        self.show(f"{tr('Tasks')} {done}/{len(tasks)}" if tasks else tr("Goal"), lines)


def _first_shown(tasks: Sequence[Task]) -> int:
    """Return the index of the first task to show. A long list shows the part where the work is."""
    unfinished = next((index for index, task in enumerate(tasks) if task["status"] != "done"), len(tasks))
    return max(min(unfinished - 1, len(tasks) - _MOST_SHOWN), 0)


def _item(mark: str, mark_style: str, text: str, style: str) -> list[Content]:
    first, *rest = Content(one_line(text, 200)).wrap(PANEL_WIDTH - 2) or [Content()]
    lines = [Content.assemble((f"{mark} ", mark_style), (first.plain, style))]
    if rest:
        second = Content(" ".join(line.plain.strip() for line in rest)).truncate(PANEL_WIDTH - 2, ellipsis=True)
        lines.append(Content.assemble("  ", (second.plain, style)))
    return lines
