"""Turning a Word file into a redline against another version of it."""

import copy
import itertools
from collections.abc import Iterator
from typing import ClassVar

from pydantic import Field

from buddy.office.docx import other_file
from buddy.office.docx.comparing.blocks import Blocks
from buddy.office.docx.comparing.redline import Redline
from buddy.office.docx.comparing.tokens import move_marks_into_paragraphs, normalise
from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import Bookmarks
from buddy.office.docx.merge_sections import refer
from buddy.office.docx.operations.revisions import accept_all, has_changes
from buddy.office.docx.outline import Outline
from buddy.office.docx.sections import MARGINS, PAGES, Margins, Slot
from buddy.office.docx.threads import Threads, bring_comments, comments_of
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.lists import TYPED
from buddy.office.ooxml.text.markup import W, enclosing, remove, word_element
from buddy.office.ooxml.text.operations import AUTHOR, Words
from buddy.office.ooxml.text.runs import original_text, text_of
from buddy.office.ooxml.text.tracking import Tracker
from buddy.office.operation import Example, Operation

_LONGEST_SUMMARY, _LISTED_COMMENTS = 9000, 40
_PLACES = {"hdr": "header", "ftr": "footer", "footnotes": "footnote", "endnotes": "endnote"}


class Compare(Operation):
    """Marks every difference from a newer version as a tracked change: `accept` then gives that version, and `reject`
    this one. The result lists the changes, and the comments of both versions stay."""

    op = "compare"
    example: ClassVar[Example] = {"with": "contract v2.docx"}
    other: str = Field(alias="with")
    author: Words = AUTHOR

    def reads(self) -> list[str]:
        return [self.other]


def compare(document: WordFile, edit: Compare) -> str:
    if has_changes(document):
        raise DocumentError(
            "This file has tracked changes, which would mix with the new ones. Put accept or reject first."
        )
    newer, left_out = other_file.opened(document, edit.other)
    notes = [f"The tracked changes in {edit.other} count as accepted."] if has_changes(newer) else []
    accept_all(newer)
    _prepare(document, newer)
    redline = Redline(document, newer, Tracker(edit.author))
    bring_comments(newer, document, redline.merger, shared=True)
    blocks = Blocks(redline)
    ours, theirs = Margins(document), Margins(newer)
    last = ours.sections[-1], theirs.sections[-1]
    blocks.compare(last[0].getparent(), last[1].getparent(), blocks.sides(document.main, newer.main))
    _compare_sections(redline, blocks, [*blocks.sections, last], ours, theirs)
    blocks.finish()
    document.is_redline = True
    document.forget_stories()
    document.touch(*(story.root for story in (*document.stories(), *document.side_stories())))
    return "\n".join(filter(None, [*_summary(redline), *_comments(document), *notes, left_out]))


def _prepare(document: WordFile, newer: WordFile) -> None:
    """Put both versions in one form, and leave the newer only the bookmarks that the older lacks."""
    other_file.renumber_bookmarks(newer, document)
    ours, theirs = Bookmarks(document).starts, Bookmarks(newer).starts
    own = {start.get(f"{W}id") for name, start in theirs.items() if name not in ours and name != "_GoBack"}
    marks = newer.everywhere(*(f"{W}{kind}{end}" for kind in ("bookmark", "perm") for end in ("Start", "End")))
    remove(*(mark for mark in marks if mark.get(f"{W}id") not in own))
    for story in (*document.stories(), *newer.stories()):
        normalise(story.root)
    for story in newer.stories():
        move_marks_into_paragraphs(story.root)


def _compare_sections(
    redline: Redline, blocks: Blocks, pairs: list[tuple[Element, Element]], ours: Margins, theirs: Margins
) -> None:
    """Compare the page set-up, the headers and the footers of the sections that both versions have."""
    marked: dict[tuple[str, str], str] = {}
    shown: dict[Slot, str] = {}
    for section, other in pairs:
        redline.format_count += redline.reformat(section, other)
        for kind, pages in itertools.product(MARGINS, PAGES):
            old, new = ours.parts[section, kind, pages], theirs.parts[other, kind, pages]
            if (old or new) and (old, new) not in marked:  # sections that shared a header may each have changed it
                marked[old, new] = old if old and old not in marked.values() else ours.add(kind, old)
            shown[section, kind, pages] = marked.get((old, new), "")
    if shown != ours.parts or len(theirs.sections) != len(pairs):
        for slot, part in shown.items():
            refer(redline.old, slot, part)
    for (_, new), part in marked.items():
        (blank := word_element("hdr")).append(word_element("p"))
        wanted = copy.deepcopy(redline.new.package.xml(new)) if new else blank
        blocks.compare(redline.old.package.xml(part), wanted, blocks.sides(part, new or redline.new.main))


def _summary(redline: Redline) -> Iterator[str]:
    changes = [(place, text) for place, text in redline.changes if enclosing(place, "Fallback") is None]
    if not changes and not redline.format_count:
        yield "The two versions have the same text and formats."
        return
    yield f"{len(changes)} changes of text, as [-deleted-][+inserted+], and {redline.format_count} of format:"
    places, room = dict(_places(Outline(redline.old))), _LONGEST_SUMMARY
    for number, (element, text) in enumerate(changes):
        if (room := room - len(text) - 30) < 0:
            yield f"(and {len(changes) - number} more: read_file shows them all)"
            break
        paragraph = next(element.iter(f"{W}p"), element)
        place = _PLACES.get(local_name(list(element.iterancestors())[-1])) or places.get(paragraph, "text box")
        yield f"- ({place}) {text}" if place else f"- {text}"


def _comments(document: WordFile) -> Iterator[str]:
    threads, comments = Threads(document), comments_of(document)
    marks = {mark.get(f"{W}id"): enclosing(mark, "p") for mark in document.everywhere(f"{W}commentReference")}
    for comment in comments[:_LISTED_COMMENTS]:
        first, paragraph = threads.first_of(comment), marks.get(number := comment.get(f"{W}id"))
        quoted = "" if paragraph is None else (text_of(paragraph) or original_text(paragraph))[:80]
        place = f"on {quoted!r}" if first is comment else f"in reply to comment{first.get(f'{W}id')}"
        about = f"{comment.get(f'{W}author')}, {place}{', resolved' * threads.is_resolved(comment)}"
        yield f"[^comment{number}] ({about}): {text_of(comment)[:500]}"
    if len(comments) > _LISTED_COMMENTS:
        yield f"(and {len(comments) - _LISTED_COMMENTS} more comments: read_file shows them all)"


def _places(outline: Outline) -> Iterator[tuple[Element, str]]:
    """Yield each paragraph with what a person finds it by: its number or else its heading, and in a table its row."""
    heading = ""
    for paragraph in outline.paragraphs:
        label = outline.labels.get(paragraph, "")
        if paragraph in outline.headings and text_of(paragraph):
            heading, label = f"{label} {text_of(paragraph)[:30]}".strip(), ""
        elif not label and (typed := TYPED.match(text_of(paragraph) or original_text(paragraph))):
            label = typed[0].strip()
        if (row := enclosing(paragraph, "tr")) is not None:
            label = f"row {next(filter(None, map(text_of, row.iter(f'{W}p'))), '')[:20]}".strip()
        yield paragraph, ", ".join(filter(None, (heading, label)))
