"""Entries for what happens around the conversation: retries, compactions, notices and endings."""

import json
from collections.abc import Sequence

from buddy.events.base import Event
from buddy.events.conversation import Compacted, Retry
from buddy.events.sessions import Branched, Notice, TurnEnd
from buddy.events.workflows import StepEnded, StepRetried, StepStarted
from buddy.text import units
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.retelling import retold

from .base import Part
from .entries import FixedEntry, Summary, TranscriptEntry
from .markdown import Document
from .parts import Divider, MarkedText, Tone, split_into_parts

_LEVELS: dict[str, tuple[str, Tone]] = {"warning": ("!", "warning"), "error": ("✗", "error")}


def entry_for(event: Event) -> TranscriptEntry | None:
    match event:
        case Notice():
            return FixedEntry(lambda: _marked_text(*_LEVELS.get(event.level, ("·", "muted")), retold(event.text)))
        case Retry() | StepRetried():
            return FixedEntry(lambda: _retry(event))
        case Compacted():
            return Summary(lambda: _compaction(event), event.summary)
        case Branched(how="rewind"):
            return FixedEntry(lambda: [Divider(tr("Rewound to here"))])
        case Branched():
            return FixedEntry(lambda: [Divider(tr("Forked from session {id}", id=event.source))])
        case StepStarted():
            return FixedEntry(lambda: [Divider(one_line(event.step))])
        case StepEnded():
            return note(event.output, "error") if event.error else note(_as_markdown(event.output), "info")
        case TurnEnd():
            ending = FixedEntry(lambda: _ending(event))
            ending.compact = bool(event.changes)
            return ending
    return None


def note(markdown: str, level: str) -> TranscriptEntry:
    """Return the entry for a notice.

    Warnings and errors quote paths and commands, so they are shown as they are written."""
    if level in _LEVELS:
        return FixedEntry(lambda: _marked_text(*_LEVELS[level], markdown))
    return FixedEntry(Document(markdown).finish().leaves)


def undo_report(lines: list[str]) -> TranscriptEntry:
    return FixedEntry(
        lambda: _marked_text("↶", "plain", "\n".join(lines) or tr("Changes to files were undone or redone here."))
    )


def _as_markdown(output: str) -> str:
    """Format a step's output. A step that fills fields gives a JSON object, which reads better as a list."""
    try:
        fields = json.loads(output)
    except (ValueError, RecursionError):
        return output
    return "\n".join(f"- **{name}:** {value}" for name, value in fields.items()) if isinstance(fields, dict) else output


def _marked_text(sign: str, tone: Tone, text: str) -> Sequence[Part]:
    return [MarkedText(" " if index else sign, piece, tone) for index, piece in enumerate(split_into_parts(text))]


def _retry(retry: Retry | StepRetried) -> Sequence[Part]:
    return _marked_text(
        "↻", "warning", tr("{reason} Trying again in {wait:g} s.", reason=retry.reason, wait=retry.wait)
    )


def _compaction(event: Compacted) -> str:
    before, after = units.tokens(event.tokens_before), units.tokens(event.tokens_after)
    return tr("Compacted the context from {before} to {after} tokens.", before=before, after=after)


def _ending(end: TurnEnd) -> Sequence[Part]:
    match end.reason:
        case "done":
            spent = units.money({currency: cost for currency, cost in end.costs.items() if cost})
            took = tr("Done in {time}", time=units.duration(end.duration_ms))
            return _marked_text("·", "muted", f"{took} · {spent}" if spent else took)
        case "failed":
            return _marked_text("✗", "error", retold(end.message) or tr("The turn failed."))
    return _marked_text("■", "warning", retold(end.message) or tr("Interrupted."))
