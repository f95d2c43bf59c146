"""Replacing text. Only the words that differ are touched, so the others keep their look and are not tracked."""

import difflib
import itertools
import re
from operator import itemgetter
from typing import ClassVar, NamedTuple

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.alignment import BOLD_MARKS, pins, spread, stretches_in
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.emphasis import Stretch, analyse
from buddy.office.ooxml.text.finding import BREAK, Match, Passage, not_found, occurrences, one_of, pattern_for
from buddy.office.ooxml.text.index import fold
from buddy.office.ooxml.text.labels import CHART, COMMENT, Label
from buddy.office.ooxml.text.leftovers import TRACKED_DELETION, Leftovers
from buddy.office.ooxml.text.markup import is_word
from buddy.office.ooxml.text.operations import (
    Searching,
    Text,
    Trackable,
    Words,
)
from buddy.office.ooxml.text.paragraphs import END, delete_end, holds_objects, overwrite
from buddy.office.ooxml.text.runs import pieces
from buddy.office.ooxml.text.tracking import Tracker
from buddy.office.operation import Example
from buddy.text.secrets import redact

_TOKEN = re.compile(rf"{BREAK}|\d+(?:[.,]\d+)+|[^\W_\u2e80-\ud7ff]+|.", re.DOTALL)
"""A break, a number, a word, or one character of a script that has no spaces."""
_SHORTEST_KEPT = 3


class Replace(Searching, Trackable):
    """Takes plain text and keeps its look and emphasis. A newline starts a paragraph like it, such as the next clause
    or bullet. Replacing all of a paragraph with "" removes it."""

    op = "replace"
    example: ClassVar[Example] = {"old": "thirty days", "new": "sixty days"}
    old: Words
    new: Text
    all: bool = Field(
        False,
        description="everywhere, in comments, chart labels, watermarks, alt text and properties too, "
        "but never in a link's address",
    )


class Change(NamedTuple):
    start: int
    end: int
    text: str
    like: Stretch | None = None
    """Whose look it takes, if not that of the text in its place."""


def replace(document: Document, edit: Replace) -> str:
    if edit.old == edit.new:
        raise DocumentError("The old and the new text are the same.", "bad_arguments")
    edit, bold = _without_marks(document, edit)
    (matches, labels), tracker = _targets(document, edit), document.tracker(edit)
    elsewhere = ", ".join(
        dict.fromkeys([*(place_of(one) for one in matches if not can_track(one)), *(one.place for one in labels)])
    )
    if tracker:  # a change that is not tracked would outlast a rejection, and the reviewer would not see it
        matches, labels = list(filter(can_track, matches)), []
        if not matches:
            raise DocumentError(f"The text is only in {elsewhere}, where Word tracks nothing. Set track to false.")
    for label in labels:
        document.relabel(label, _replaced(label.text, edit))
    changed_from: dict[Passage, int] = {}
    stressed = {one: _stressed(one) for one in dict.fromkeys(match.paragraph for match in matches) if edit.new}
    for match in reversed(matches):  # from the end, so that the positions of the others hold
        rest = changed_from.get(match.passage, len(match.passage.text))
        for change in reversed(
            _changes_by_look(match, edit.old, edit.new, bold) if edit.new else [_deletion(match, rest)]
        ):
            carry_out(document, match, change, tracker)
            changed_from[match.passage] = change.start
    count = sum(not match.passage.is_copy for match in matches)
    notes = [f"Replaced {count} occurrences."] if count > 1 else []
    notes += [note for one, words in stressed.items() if words and (note := _emphasis_note(words, _stressed(one)))][:5]
    if tracker and elsewhere:
        notes.append(f"Left as it was where Word tracks nothing: {elsewhere}. Tell the user, or set track to false.")
    elif labels:
        notes.append(
            f"{'Also changed' if matches else 'Changed'} in: {', '.join(dict.fromkeys(one.place for one in labels))}."
        )
    return " ".join(notes)


def _without_marks(document: Document, edit: Replace) -> tuple[Replace, list[tuple[int, int]]]:
    """Take `**` for the mark of bold if the old text has it and the document has not. Return where the new is bold."""
    if not BOLD_MARKS.search(edit.old) or occurrences(document, document.stories(edit.slide), edit.old):
        return edit, []
    marks = enumerate(BOLD_MARKS.finditer(edit.new))
    bold = [(mark.start() - 4 * count, mark.end() - 4 * count - 4) for count, mark in marks]
    return edit.model_copy(update={side: BOLD_MARKS.sub(r"\1", getattr(edit, side)) for side in ("old", "new")}), bold


def _stressed(paragraph: Element) -> list[str]:
    stretches = (one for one in analyse(paragraph)[1] if one.emphasis.keys() - {"font", "east_asian_font", "size"})
    return [stretch.text.strip() for stretch in stretches if stretch.text.strip()]


def _emphasis_note(before: list[str], after: list[str]) -> str:
    if not (old := [words[:60] for words in before if words not in after]):
        return ""
    new = [words[:60] for words in after if words not in before]
    return f"The emphasis on {old} is {f'now on {new}' if new else 'gone'}. If that is wrong, use format."


def unchanged(document: Document, leftovers: Leftovers, edit: Replace) -> str:
    """Return a note on the addresses, and after replacing everywhere the other places, that still hold the old text."""
    notes = []
    if addresses := leftovers.addresses(edit.old, edit.new):
        notes.append(f"A link still leads to {' and '.join(addresses)}: only the text that it shows can change.")
    if edit.all and not (edit.occurrence or edit.slide):
        own = TRACKED_DELETION if document.tracker(edit) else None
        if places := [place for place in leftovers.places(edit.old, edit.new) if place != own]:
            notes.append(f"{edit.old[:80]!r} is still in places that replace cannot change: {'; '.join(places)}.")
    return " ".join([*notes, "Tell the user."]) if notes else ""


def _targets(document: Document, edit: Replace) -> tuple[list[Match], list[Label]]:
    """Return what the edit means. Without `all`, a comment or a label counts only if the main text has no match."""
    stories, every = document.stories(edit.slide), edit.all and not edit.occurrence
    matches, labels = occurrences(document, stories, edit.old), []
    if every or not matches:
        side, pattern = document.side_stories(edit.slide), pattern_for(edit.old)
        matches += occurrences(document, side, edit.old)
        labels = [label for label in document.labels([*stories, *side]) if pattern.search(fold(label.text))]
    if not matches and not labels:
        leftovers = Leftovers(document)
        if not edit.slide and (places := [*leftovers.addresses(edit.old), *leftovers.places(edit.old)]):
            problem = f"{edit.old[:200]!r} is not in the document's own text, only in places that cannot be changed"
            raise DocumentError(f"{problem}: {'; '.join(places)}. Tell the user.", "not_found")
        raise not_found(document, edit.old, edit)
    if every:
        return matches, labels
    return (one_of(matches, edit.old, edit), []) if matches else ([], _one_label(labels, edit))


def _one_label(labels: list[Label], edit: Replace) -> list[Label]:
    """Return the label that is meant, with its copies: a chart stores a category for each series and in its data."""
    groups: dict[tuple[str, str, str], list[Label]] = {}
    for label in labels:
        groups.setdefault((label.story.part, label.place, label.text), []).append(label)
    if (edit.occurrence or 1) <= len(groups) and (edit.occurrence or len(groups) == 1):
        return list(groups.values())[(edit.occurrence or 1) - 1]
    listed = "".join(
        f"\n{number}. ({place}) {text[:120]}" for number, (_, place, text) in enumerate(list(groups)[:8], 1)
    )
    advice = "Give its number as edit_document's occurrence, or set all (replace_all in edit_file)"
    raise DocumentError(f"{edit.old[:200]!r} occurs {len(groups)} times. {advice}:{redact(listed)}\n", "bad_arguments")


def _replaced(text: str, edit: Replace) -> str:
    for found in reversed(list(pattern_for(edit.old).finditer(fold(text)))):
        text = text[: found.start()] + edit.new + text[found.end() :]
    return text


def can_track(match: Match) -> bool:
    return is_word(match.paragraph) and match.passage.story.kind != "comments"


def place_of(match: Match) -> str:
    """Return what the model is told of a place where nothing can be tracked."""
    kind = match.passage.story.kind
    return COMMENT if kind == "comments" else "SmartArt" if kind.startswith("diagram") else CHART


def carry_out(document: Document, match: Match, change: Change, tracker: Tracker | None) -> None:
    (first, start, end), *others = match.passage.spans(change.start, change.end)
    for span in others:
        overwrite(*span, "", tracker)
    ends = [overwrite(first, start, end, change.text, tracker, change.like), *(paragraph for paragraph, _, _ in others)]
    added = () if ends[0] is first else itertools.takewhile(lambda one: one is not ends[0], first.itersiblings())
    document.touch(first, *added, *ends)
    for paragraph in reversed(ends[:-1]):
        delete_end(paragraph, tracker)


def _deletion(match: Match, rest: int) -> Change:
    """Return the change that deletes a match, in a passage that is already deleted from the position `rest`.

    A paragraph goes with all of its text, or an empty bullet or clause would be left."""
    start, end = match.start, match.end
    if match.around == ("", "") and not any(holds_objects(paragraph) for paragraph, _, _ in match.spans):
        if end < rest or (match.text.endswith(END) and end < len(match.passage.text)):
            end += not match.text.endswith(END)
        elif start and not match.text.startswith(END):
            start -= 1
    return Change(start, end, "")


def _tokens(text: str) -> list[str]:
    return [text[found.start() : found.end()] for found in _TOKEN.finditer(fold(text))]


def _changes_by_look(match: Match, old: str, new: str, bold: list[tuple[int, int]]) -> list[Change]:
    """Return the changes, cut so that each emphasis passes to its counterpart in the new text, and to nothing else."""
    if len(stretches := stretches_in(match)) < 2:
        return _changes(match, old, new)
    old = old if len(old) == len(match.text) else match.text.replace(END, "\n")
    plain = min(stretches, key=lambda stretch: len(stretch.emphasis))
    cuts = [(match.start, 0, plain)]
    for stretch, start, end in pins(match, stretches, new, bold):
        cuts += [(stretch.start, start, stretch), (stretch.end, end, plain)]
    changes: list[Change] = []
    for (start, first, like), (end, last, _) in itertools.pairwise([*cuts, (match.end, len(new), plain)]):
        part = Match(match.passage, start, end)
        for change in _changes(part, old[start - match.start : end - match.start], new[first:last]):
            is_at_pin = len(cuts) > 1 and change.start == change.end and change.start in (start, end)
            changes += [change._replace(like=like)] if is_at_pin else _by_look(match, change, stretches)
    return changes


def _by_look(match: Match, change: Change, stretches: list[Stretch]) -> list[Change]:
    """Cut a change whose old words differ in look into one for each look."""
    words = _TOKEN.finditer(fold(match.passage.text[change.start : change.end]))
    starts = (change.start + word.start() for word in words)
    old = [stretch for start in starts for stretch in stretches if stretch.start <= start < stretch.end]
    if not change.text or all(stretch is old[0] for stretch in old):
        return [change]
    tokens = _tokens(change.text)
    looks = zip(spread(old, len(tokens), change.start, change.end), tokens, strict=True)
    groups = [(like, "".join(token for _, token in same)) for like, same in itertools.groupby(looks, itemgetter(0))]
    return [Change(change.end if n else change.start, change.end, text, like) for n, (like, text) in enumerate(groups)]


def _changes(match: Match, old: str, new: str) -> list[Change]:
    actual, before, after = _tokens(match.text), _tokens(old), _tokens(new)
    positions = [match.start]
    for token in actual:
        positions.append(positions[-1] + len(token))
    new_break = "\n" if "\n" in match.text and END not in match.text else END
    before, after = ([new_break if "\n" in token else token for token in side] for side in (before, after))
    changes: list[Change] = []
    for kind, first, last, new_first, new_last in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
        if kind == "equal":
            continue
        change = Change(positions[first], positions[last], "".join(after[new_first:new_last]))
        if changes and _belong_together(match, previous := changes[-1], change):
            between = match.passage.text[previous.end : change.start]
            changes[-1] = Change(previous.start, change.end, previous.text + between + change.text)
        else:
            changes.append(change)
    return changes


def _belong_together(match: Match, one: Change, other: Change) -> bool:
    """Tell whether two changes lie so close in one run that they are easier to review as one."""
    (paragraph, start, end), *more = match.passage.spans(one.start, other.end)
    if more or other.start - one.end >= _SHORTEST_KEPT:
        return False
    position = 0
    for _, text in pieces(paragraph):
        if start < (position := position + len(text)):
            return end <= position
    return False
