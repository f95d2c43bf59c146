"""The dialog that stands between a risky call and its running."""

import json
import re
from typing import Literal

from textual.content import Content
from textual.theme import Theme
from textual.widgets import Static

from buddy.events.calls import ApprovalAsked
from buddy.text.i18n import later, tr
from buddy.text.plain import revealed
from buddy.text.retelling import retold

from ..diffs import diff_text
from ..text_bar import muted
from .docked import Docked
from .question import Answer, Question
from .text_prompt import TextPrompt

Reply = Literal["allow", "always", "auto", "reject", "explain", "edit"]

_HEADINGS = {
    "read": later("Read this?"),
    "write": later("Make this change?"),
    "delete": later("Delete this?"),
    "execute": later("Run this?"),
}
_FILE_HEADER = re.compile(r"^--- .*\n\+\+\+ (.*)\n", re.MULTILINE)


class ApprovalDialog(Docked[Reply], Question[Reply]):
    EXIT_ACTIONS = (*Docked.EXIT_ACTIONS, "quit", "clear")

    def __init__(self, asked: ApprovalAsked, theme: Theme, *, guarded: bool, subagent: str = "") -> None:
        notes = _notes(asked, subagent)
        self._notes = Static(Content("\n").join(notes), classes="apart")
        self._notes.display = bool(notes)
        self._sought_rule = False
        body = [Static(_subject(asked)), self._notes]
        if asked.diff:
            body.append(Static(diff_text(_without_sole_header(asked), theme), classes="apart"))
        super().__init__(_heading(asked), body, _answers(asked), guarded=guarded)

    def warning(self) -> str:
        return tr("Choose Always again to save this rule.") if self._sought_rule else super().warning()

    def key_hint(self) -> str:
        key = self.main.keymap.label("sessions")
        return tr("Press a letter or digit, then Enter · Esc rejects · {key} decides later", key=key)

    def action_back_out(self) -> None:
        self.answer("reject")

    def answer(self, answer: Reply | None) -> None:
        """Take an answer.

        A rule is never saved unseen. If it is scrolled out of sight, asking for it first brings it into view."""
        end = self._notes.virtual_region.bottom
        if answer == "always" and not 0 < end - self.body.scroll_y <= self.body.size.height:
            self.body.scroll_to(y=end - self.body.size.height, animate=False, immediate=True)
            self._sought_rule = True
            self._update_hint()
        else:
            super().answer(answer)


class TextReplyDialog(Docked[str], TextPrompt):
    """An answer, a reason or an edited command."""


def _heading(asked: ApprovalAsked) -> str:
    if asked.risk == "question":
        return tr("Buddy needs your answer")
    return f"{tr(_HEADINGS.get(asked.risk, later('Allow this call?')))} · {revealed(asked.name)}"


def _answers(asked: ApprovalAsked) -> list[Answer[Reply]]:
    """Return the dialog's answers.

    The first three are always the same, so that a digit never changes from refusing to allowing."""
    answers: list[Answer[Reply]] = [
        Answer("y", tr("Go on") if asked.risk == "question" else tr("Allow"), "allow"),
        Answer("n", tr("Reject"), "reject"),
        Answer("f", tr("Say why"), "explain"),
    ]
    if asked.rules:
        answers.append(Answer("a", tr("Always"), "always"))
    if asked.command:
        answers.append(Answer("e", tr("Edit"), "edit"))
    if asked.offers_auto:
        answers.append(Answer("s", tr("Sandbox"), "auto"))
    return answers


def _subject(asked: ApprovalAsked) -> Content:
    subject = asked.command or (retold(asked.title) if asked.risk == "question" else asked.title)
    lines = [Content.styled(_without_padding(revealed(subject).expandtabs(4)), "bold $secondary")] if subject else []
    if asked.folder:
        lines.append(muted(tr("in {folder}", folder=revealed(asked.folder))))
    details = [detail for detail in asked.details if detail != subject]
    details = list(map(retold, details)) if asked.risk == "question" else details
    if asked.arguments and (asked.risk == "effect" or not subject) and not (asked.command or asked.diff or details):
        details = [json.dumps(asked.arguments, ensure_ascii=False, indent=2)]
    return Content("\n").join([*lines, *(Content(revealed(detail).expandtabs(4)) for detail in details)])


def _without_padding(text: str) -> str:
    """Shorten blank space.

    Blank space could push the rest of a command out of sight, so long runs of it are counted instead."""
    text = re.sub(r" {40,}", lambda run: f" [␣ ×{len(run[0])}] ", text)
    return re.sub(r"\n(?: *\n){3,}", lambda run: "\n[⏎ ×{}]\n".format(run[0].count("\n")), text)


def asker_note(subagent: str) -> str:
    return tr("Asked by a subagent: {task}", task=subagent)


def _notes(asked: ApprovalAsked, subagent: str) -> list[Content]:
    asker = subagent and asker_note(subagent)
    notes = [muted(revealed(note)) for note in (asker, retold(asked.reason), retold(asked.undo)) if note]
    if asked.rules:
        notes.append(muted(tr("Always saves, for this folder: {rules}", rules=revealed(", ".join(asked.rules)))))
    if asked.offers_auto:
        notes.append(muted(tr("Sandbox switches this session to auto mode: commands run confined, without asking.")))
    return notes


def _without_sole_header(asked: ApprovalAsked) -> str:
    """Return the diff, less a header that would only repeat the title."""
    header = _FILE_HEADER.match(asked.diff)
    repeats = header and not asked.command and _FILE_HEADER.findall(asked.diff) == [f"b/{asked.title}"]
    return asked.diff[header.end() :] if header and repeats else asked.diff
