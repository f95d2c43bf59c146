"""Approvals and questions as chat messages, and the answers to them."""

import re
import unicodedata

from buddy.events.calls import ApprovalAsked, ApprovalDecided
from buddy.plugins.chat_channel import ChatButton
from buddy.text.i18n import tr
from buddy.text.plain import revealed

ALLOW, REJECT = "allow", "reject"

_LONGEST_DIFF = 1500
_TYPED = re.compile(
    r"/?(?:(allow|approve|允许|批准|同意)|reject|deny|拒绝)(?:\s*#?(\d{4})(?!\d)[\s,.:。]*(.*)|[.!。]*)", re.I | re.S
)


def number_of(asked: ApprovalAsked) -> str:
    """Return the four digits by which a typed answer names its question."""
    return str(int(asked.approval, 16) % 9000 + 1000)


def description(asked: ApprovalAsked) -> str:
    """Return what a question is about, as plain text. A command is shown whole, with its invisible characters."""
    heading = "" if asked.risk == "question" else tr("May Buddy use {tool}?", tool=asked.name)
    diff = asked.diff[:_LONGEST_DIFF] + "\n…" * (len(asked.diff) > _LONGEST_DIFF)
    choices = [f"{number}. {choice}" for number, choice in enumerate(asked.choices, 1)]
    parts = [heading, asked.command or asked.title, *asked.details, diff, asked.reason, asked.undo, *choices]
    return "\n".join(revealed(line) for part in parts if part for line in part.split("\n"))


def how_to_answer(asked: ApprovalAsked) -> str:
    if asked.in_words:
        return tr("Reply with a number, or in your own words.") if asked.choices else tr("Reply in your own words.")
    return tr("Reply “allow {number}” or “reject {number}”.", number=number_of(asked))


def buttons(asked: ApprovalAsked) -> list[ChatButton]:
    labels = {str(number): choice for number, choice in enumerate(asked.choices, 1)}
    if not asked.in_words:
        labels = {ALLOW: tr("Allow"), REJECT: tr("Reject")}
    return [ChatButton(label, f"{asked.approval} {answer}") for answer, label in labels.items()]


def typed_verdict(text: str) -> tuple[str, str, str] | None:
    """Return ALLOW or REJECT, the question's number if one is given, and any reason. None for any other text."""
    if found := _TYPED.fullmatch(unicodedata.normalize("NFKC", text).strip()):
        return ALLOW if found[1] else REJECT, found[2] or "", found[3] or ""
    return None


def decision(asked: ApprovalAsked, person: str, answer: str, reason: str = "") -> ApprovalDecided:
    """Return what an answer decides. It is ALLOW or REJECT, or for a question in words a choice's number or a text."""
    if asked.in_words:
        choices = {str(number): choice for number, choice in enumerate(asked.choices, 1)}
        answer, reason = ALLOW, choices.get(unicodedata.normalize("NFKC", answer).strip(), answer)
    return ApprovalDecided(
        approval=asked.approval, decision="approved" if answer == ALLOW else "rejected", operator=person, reason=reason
    )


def outcome(asked: ApprovalAsked, decided: ApprovalDecided) -> str:
    if asked.in_words:
        return tr("You answered: {answer}", answer=decided.reason)
    return tr("You allowed this.") if decided.decision == "approved" else tr("You rejected this.")
