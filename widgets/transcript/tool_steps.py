"""A tool call: one line that unfolds to its arguments, its output and its changes."""

import json
import re
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from buddy.events.calls import ApprovalAsked, ApprovalDecided, ToolCall, ToolOutput, ToolResult, ToolStart
from buddy.text import units
from buddy.text.i18n import later, tr
from buddy.text.plain import one_line, printable
from buddy.text.tool_reports import translated

from ..diffs import diff_lines
from .base import Part
from .changes import short_diff, whole_diff
from .entries import TranscriptEntry
from .parts import Detail, Headline, Tone, split_into_parts

SPINNER_PACE = 0.125
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_TAIL_LINES, _TAIL_SIZE, _SHORT_TITLE = 4, 8000, 20
_RUN_PROGRAMS = {"shell", "job", "terminal", "run_code", "script"}
_GIVE_SUMMARIES = {"write_file", "edit_file", "edit_document", "move_files", "delete_file", "todo"}
_BRACKETED = re.compile(r"^\[.*\]$", re.MULTILINE)
_NO_OUTPUT = "(no output)"
_ERRORS = {
    "bad_arguments": later("bad arguments"),
    "not_found": later("not found"),
    "denied": later("denied"),
    "timeout": later("timed out"),
    "cancelled": later("cancelled"),
    "interrupted": later("interrupted"),
    "failed": later("failed"),
}
_DECISIONS = {
    "approved": later("approved"),
    "rejected": later("rejected"),
    "expired": later("expired"),
    "superseded": later("superseded"),
}

Facts = list[tuple[str, Tone]]
StepEvent = ToolStart | ToolOutput | ToolResult | ApprovalAsked | ApprovalDecided


class PendingCall(TranscriptEntry):
    """A call whose arguments the model is still writing."""

    compact = True
    name, size = "", 0

    def build(self) -> Sequence[Part]:
        progress = tr("writing the call, {size}", size=units.size(self.size))
        return [Headline("…", "primary", one_line(self.name), facts=((progress, "muted"),))] if self.size else []


class ToolStep(TranscriptEntry):
    folds = compact = True

    def __init__(self, call: ToolCall, *, question: bool = False) -> None:
        """A `question` is an approval with no call in this session, such as a subagent's: its answer ends it."""
        super().__init__()
        self._call, self._question = call, question
        self._asked: ApprovalAsked | None = None
        self._decided: ApprovalDecided | None = None
        self._result: ToolResult | None = None
        self._started: float | None = None
        self._output = ""
        self._abandoned = False
        self._inner: list[ToolStep] = []
        self._outer: ToolStep | None = None

    def add_inner(self, call: ToolCall) -> "ToolStep":
        """Add a call that a script made.

        A script's calls stay inside its entry, so that hundreds of them do not bury the conversation."""
        step = ToolStep(call)
        step._outer = self
        self._inner.append(step)
        self.changed()
        return step

    def changed(self) -> None:
        super().changed()
        if self._outer:
            self._outer.changed()

    def apply(self, event: StepEvent, *, live: bool) -> None:
        match event:
            case ApprovalAsked():
                self._asked, self._decided = event, None
            case ApprovalDecided():
                self._decided = event
            case ToolStart():
                self._started = event.time
            case ToolOutput():
                self._output = (self._output + event.text)[-_TAIL_SIZE:]
            case ToolResult():
                self._result, self._output = event, ""
        # A start that is only read from the log may be a killed process's, and must not keep a timer going.
        self.animated = live and isinstance(event, ToolStart | ToolOutput)
        self.changed()

    def abandon(self) -> None:
        """Mark the call as one whose result will never come."""
        self._abandoned, self.animated = True, False
        self.changed()

    def build(self) -> Sequence[Part]:
        sign, tone, facts = self._state()
        name, title = one_line(self._call.name), one_line(self._call.title, 200)
        if self._outer:
            headline = Headline(f"  {sign}", tone, name, title, tuple(facts))
            return [headline, *(whole_diff(self._diff) if self._outer.unfolded and self._diff else self._preview())]
        headline = Headline(sign, tone, name, title, (*self._count_inner(), *facts, self.fold_marker))
        if self.unfolded:
            return [headline, *self._details(), *(part for step in self._inner for part in step.parts)]
        return [headline, *self._inner_preview(), *self._preview()]

    def unfold(self, unfolded: bool) -> None:
        super().unfold(unfolded)
        for step in self._inner:
            step.changed()

    @property
    def _diff(self) -> str:
        return self._result.diff if self._result else self._asked.diff if self._asked else ""

    def _count_inner(self) -> Facts:
        count = len(self._inner)
        failed = sum(bool(step._result and step._result.error) for step in self._inner)
        facts: Facts = [(tr("{count} calls", count=count), "muted")] if count > 1 else []
        return [*facts, (tr("{count} failed", count=failed), "warning")] if facts and failed else facts

    def _inner_preview(self) -> list[Part]:
        """Return a few calls in full.

        Of many, the latest while the script runs, and afterwards how many of each tool."""
        if len(self._inner) > _TAIL_LINES and (self._result or self._abandoned):
            counts = Counter(one_line(step._call.name) for step in self._inner)
            return [Detail(" · ".join(f"{name} ×{count}" for name, count in counts.items()))]
        return [part for step in self._inner[-_TAIL_LINES:] for part in step.build()]

    def _state(self) -> tuple[str, Tone, Facts]:
        result, decided = self._result, self._decided
        if self._asked and self._asked.choices and not self._abandoned:
            if decided is None:
                return "?", "warning", [(tr("waiting for your answer"), "warning")]
            return (
                ("✓", "success", []) if decided.decision == "approved" else ("○", "muted", [(tr("skipped"), "muted")])
            )
        decision: Facts = [(tr(_DECISIONS.get(decided.decision, "")), "muted")] if decided else []
        if decided and decided.decision != "approved" and (result.error == "denied" if result else self._question):
            return "⊘", "warning", [(decision[0][0], "warning")]
        if result:
            took: Facts = [(units.duration(result.duration_ms), "muted")] if self._started is not None else []
            if result.error:
                return "✗", "error", [*decision, (tr(_ERRORS.get(result.error, _ERRORS["failed"])), "error"), *took]
            return "✓", "success", [*decision, *_tally(result.diff), *took]
        if self._question and decided:
            return "✓", "success", decision
        if self._abandoned:
            return "○", "muted", decision
        if (self._asked and not decided) or any(step._asked and not step._decided for step in self._inner[-1:]):
            return "?", "warning", [(tr("waiting for approval"), "warning")]
        if self._started is None:
            return "○", "muted", decision
        if not self.animated:
            return "●", "primary", [*decision, (tr("running"), "primary")]
        elapsed = max(time.time() - self._started, 0)
        clock: Facts = [(units.duration(elapsed * 1000), "muted")] if elapsed >= 1 else []
        spinner = _SPINNER[int(elapsed / SPINNER_PACE) % len(_SPINNER)]
        return spinner, "primary", [*decision, (tr("running"), "primary"), *clock]

    def _preview(self) -> list[Part]:
        """Return what is worth seeing without unfolding: why it failed, what it changed, or the end of what it
        printed."""
        if self._asked and self._asked.choices:
            answered = self._decided and self._decided.decision == "approved" and self._decided.reason
            return [Detail(one_line(answered, 400))] if answered else []
        if self._decided and self._decided.decision != "approved" and (self._result or self._question):
            return [Detail(one_line(self._decided.reason, 400))] if self._decided.reason else []
        if (result := self._result) and not (result.error or _is_printed(result)):
            return short_diff(result.diff)
        text = _report(result) if result else self._output
        rows = [row for row in _as_seen(text[-_TAIL_SIZE:]).split("\n") if row.strip()][-_TAIL_LINES:]
        if result and not result.error and result.content == _NO_OUTPUT:
            return []
        if result and result.error and len(rows) == 1:
            return [Detail(one_line(rows[0], 400))]
        return [Detail("\n".join(row[:400] for row in rows), wraps=False)] if rows else []

    def _details(self) -> list[Part]:
        result, diff = self._result, self._diff
        arguments = self._call.arguments | ((self._decided and self._decided.edited) or {})
        parts: list[Part] = []
        for name, value in arguments.items():
            in_headline = value == self._call.title and len(value) <= _SHORT_TITLE
            in_diff = diff and isinstance(value, str) and "\n" in value
            if not (in_headline or in_diff):
                parts += _argument(name, value)
        parts += [Detail(piece) for piece in split_into_parts(_as_seen(_report(result) if result else self._output))]
        return parts + whole_diff(diff)


def _is_printed(result: ToolResult) -> bool:
    return result.name in _RUN_PROGRAMS


def _report(result: ToolResult) -> str:
    """Return a result's text for the user. Buddy's own words are translated, and never a file's or a program's."""
    if _is_printed(result) and (result.error is None or "exit_status" in result.details):
        return _BRACKETED.sub(lambda remark: translated(remark[0]), result.content)
    return translated(result.content) if result.error or result.name in _GIVE_SUMMARIES else result.content


def _as_seen(output: str) -> str:
    """Return output as a terminal would show it. A progress bar rewrites its line, and only the last version counts."""
    rows = (row.rstrip("\r").rpartition("\r")[2] for row in output.split("\n"))
    return printable("\n".join(rows)).expandtabs(4)


def _argument(name: str, value: Any) -> list[Part]:
    first, *rest = split_into_parts(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)) or [""]
    label = one_line(name) + (":\n" if "\n" in first else ": ")
    return [Detail(first, "plain", label), *(Detail(piece, "plain") for piece in rest)]


def _tally(diff: str) -> Facts:
    kinds = [line.kind for line in diff_lines(diff)]
    added, removed = kinds.count("added"), kinds.count("removed")
    tally: Facts = [(f"+{added}", "success"), (f"-{removed}", "error")]
    return tally if added or removed else []
