"""Putting more than text into a Word file: runs such as a field's, a page break, and the marks that track it."""

from collections.abc import Callable

from buddy.office.docx.document import WordFile
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.finding import Match
from buddy.office.ooxml.text.markup import W, is_word, remove, unwrap
from buddy.office.ooxml.text.paragraphs import overwrite
from buddy.office.ooxml.text.runs import look_of, runs_between
from buddy.office.ooxml.text.schema import ensure
from buddy.office.ooxml.text.tracking import Tracker, changing

Runs = Callable[[Element | None], list[Element]]
"""Makes runs, given the look of the text at their place."""


def insert_runs(
    document: WordFile, match: Match, make: Runs, tracker: Tracker | None, *, replacing: bool = False
) -> None:
    """Put runs after a match, or in its place."""
    paragraph, start, end = match.spans[-1]
    if not is_word(paragraph) or (replacing and len(match.spans) > 1):
        raise DocumentError("Choose words in one paragraph, outside charts and SmartArt.", "bad_arguments")
    overwrite_with(paragraph, start if replacing else end, end, make, tracker)
    document.touch(paragraph)


def overwrite_with(paragraph: Element, start: int, end: int, make: Runs, tracker: Tracker | None) -> None:
    """Put runs in place of some characters. A stand-in is typed first, since typing knows the right spot."""
    overwrite(paragraph, end, end, "x", tracker)
    [stand_in] = runs_between(paragraph, end, end + 1)
    for run in make(look_of(paragraph, stand_in)):
        stand_in.addprevious(run)
    remove(stand_in)
    if start < end:
        overwrite(paragraph, start, end, "", tracker)


def track_all(element: Element, tracker: Tracker, kind: str) -> None:
    """Mark a run or a block as "ins" or "del", with the equations and controls that would else stay behind."""
    if element.tag == f"{W}r":
        tracker.run(element, kind)
        return
    tracker.block(element, kind)
    for whole in list(element.iter(f"{W}sdt", f"{W}smartTag", "{*}oMath", "{*}oMathPara")):
        if whole.getparent().tag == f"{W}p" and whole.find(f".//{W}p") is None:
            for inner in list(whole.iter(f"{W}{kind}")):
                unwrap(inner)
            tracker.run(whole, kind)


def start_page(block: Element | None, tracker: Tracker | None) -> None:
    """Make a paragraph or a table start a new page, unless a break next to it does so already."""
    if block is None or (first := next(block.iter(f"{W}p"), None)) is None:
        return
    previous = next(block.itersiblings(f"{W}p", f"{W}tbl", f"{W}sdt", preceding=True), None)
    if previous is None or any(one.find(f"{W}pPr/{W}sectPr") is not None for one in (previous, block)):
        return
    last = [*previous.iter(f"{W}t", f"{W}br")][-1:] if previous.tag == f"{W}p" else []
    if not any(one.get(f"{W}type") == "page" for one in (*last, *[*first.iter(f"{W}t", f"{W}br")][:1])):
        with changing(ensure(first, "pPr"), tracker) as properties:
            ensure(properties, "pageBreakBefore", val=None)
