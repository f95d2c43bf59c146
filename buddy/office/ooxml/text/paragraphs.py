"""Typing and deleting in a paragraph, and splitting and joining paragraphs, tracked or not."""

import copy

from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.emphasis import Stretch
from buddy.office.ooxml.text.markup import A, W, contents, enclosing, is_word, remove, shell, split_after
from buddy.office.ooxml.text.runs import look_of, new_runs, release_control, runs_between, text_of, with_attachments
from buddy.office.ooxml.text.tracking import Tracker, end_look

END = "\u2029"
"""Stands for the end of a paragraph, where "\\n" is a line break within one."""

_END_MARKS = tuple(f"{W}{name}" for name in ("ins", "del", "moveFrom", "moveTo"))
_UNSEEN = ("bookmarkStart", "bookmarkEnd", "proofErr", "commentRangeStart", "commentRangeEnd", "lastRenderedPageBreak")


def overwrite(
    paragraph: Element, start: int, end: int, text: str, tracker: Tracker | None, like: Stretch | None = None
) -> Element:
    """Put `text` in place of some characters, in the look of `like`, of the first of them, or else of the one before.

    Gives the paragraph in which the text ends."""
    old = runs_between(paragraph, start, end)
    beside = old or runs_between(paragraph, max(start - 1, 0), max(start, 1))
    for run in beside:
        release_control(run, text if old else "")
    look = look_of(paragraph, like.run if like else beside[0] if beside else None)
    old = with_attachments(paragraph, old, replaced=bool(text))
    # New text goes before a cursor, which splitting carries along to the next paragraph.
    [cursor] = new_runs(paragraph, " ", None)
    if not beside:
        paragraph.insert(len(paragraph) - len(paragraph.findall(f"{A}endParaRPr")), cursor)
    elif old:
        old[-1 if tracker else 0].addnext(cursor)
    elif start:
        _past_field(beside[0]).addnext(cursor)
    else:
        beside[0].addprevious(cursor)
    if tracker and cursor.getparent().tag in _END_MARKS:
        step_out(cursor)
    if like and "link" not in like.emphasis and cursor.getparent().tag == f"{W}hyperlink":
        step_out(cursor)
    for run in old:
        if tracker:
            tracker.run(run, "del")
        else:
            discard(run)
    if enclosing(cursor, "sdt", "p") is not paragraph:  # a content control cannot be split
        text = text.replace(END, "\n")
    for number, line in enumerate(text.split(END)):
        if number:
            paragraph = _split(paragraph, cursor, tracker)
        for run in new_runs(paragraph, line, look):
            cursor.addprevious(run)
            if tracker:
                tracker.run(run, "ins")
    discard(cursor)
    return paragraph


def _past_field(run: Element) -> Element:
    """Return the run that ends this one's field. Words added inside a field would go when Word updates it."""
    if (after := run.getnext()) is None:
        return run.getparent() if run.getparent().tag == f"{W}fldSimple" else run
    return after if after.find(f"{W}fldChar[@{W}fldCharType='end']") is not None else run


def discard(run: Element) -> None:
    parent = run.getparent()
    remove(run)
    if local_name(parent) in ("hyperlink", "fldSimple", "ins", "moveTo", "smartTag") and not contents(parent):
        discard(parent)


def step_out(cursor: Element) -> None:
    """Put the cursor between the two halves of whatever wraps it."""
    wrapper, rest = cursor.getparent(), split_after(cursor)
    wrapper.addnext(cursor)
    remove(*(half for half in (wrapper, rest) if not contents(half)))


def _split(paragraph: Element, cursor: Element, tracker: Tracker | None) -> Element:
    while cursor.getparent() is not paragraph:
        step_out(cursor)
    rest = split_after(cursor)
    rest.insert(len(rest.findall("{*}pPr")), cursor)
    remove(paragraph.find(f"{W}pPr/{W}sectPr"), *_end_marks(paragraph), rest.find(f"{W}pPr/{W}pageBreakBefore"))
    if tracker:
        tracker.paragraph_end(paragraph, "ins")
    return rest


def _end_marks(paragraph: Element) -> list[Element]:
    return [mark for mark in paragraph.iterfind(f"{W}pPr/{W}rPr/*") if mark.tag in _END_MARKS]


def following(paragraph: Element) -> Element | None:
    """Return the paragraph that this one could be joined to."""
    if paragraph.find(f"{W}pPr/{W}sectPr") is not None:
        return None
    after = next((sibling for sibling in paragraph.itersiblings() if local_name(sibling) not in _UNSEEN), None)
    return after if after is not None and after.tag == paragraph.tag else None


def preceding(paragraph: Element) -> Element | None:
    """Return the paragraph that could be joined to this one from above."""
    before = next((one for one in paragraph.itersiblings(preceding=True) if local_name(one) not in _UNSEEN), None)
    return before if before is not None and before.tag == paragraph.tag and following(before) is paragraph else None


def is_empty(paragraph: Element) -> bool:
    inside = (
        child for part in contents(paragraph) for child in (contents(part) if local_name(part) == "r" else [part])
    )
    return all(local_name(child) in _UNSEEN or (local_name(child) == "t" and not child.text) for child in inside)


def holds_objects(paragraph: Element) -> bool:
    """Tell whether a paragraph would still show something without its text."""
    objects = ("drawing", "pict", "object", "oMath", "fld", "sym")
    if any(mark.get(f"{W}type") in ("page", "column") for mark in paragraph.iter(f"{W}br")):
        return True
    return next(paragraph.iter(*(f"{{*}}{name}" for name in objects)), None) is not None


def delete_end(paragraph: Element, tracker: Tracker | None) -> None:
    """Join the next paragraph to this one. They take this one's look, unless nothing is left of it."""
    if tracker:
        tracker.paragraph_end(paragraph, "del")
        return
    if (after := following(paragraph)) is None:
        return
    remove(*_end_marks(paragraph), paragraph.find(f"{A}endParaRPr"))
    if not (text_of(paragraph) or holds_objects(paragraph)) or after.find(f"{W}pPr/{W}sectPr") is not None:
        remove(paragraph.find("{*}pPr"))
        paragraph[:0] = after.findall("{*}pPr")
    elif marks := _end_marks(after):
        end_look(paragraph)[:0] = marks
    paragraph.extend(child for child in list(after) if local_name(child) != "pPr")
    remove(after)


def rewrite(paragraphs: list[Element], text: str, tracker: Tracker | None) -> None:
    """Make `text` all that some neighbouring paragraphs say, with a paragraph for each of its lines."""
    first, *others = paragraphs
    for paragraph in reversed(others):
        overwrite(paragraph, 0, len(text_of(paragraph)), "", tracker)
    ends = [overwrite(first, 0, len(text_of(first)), text.replace("\n", END), tracker), *others]
    for paragraph in reversed(ends[:-1]):
        delete_end(paragraph, tracker)


def blank_like(paragraph: Element) -> Element:
    """Return an empty paragraph in which new text looks like most of this one's."""
    blank = shell(paragraph)
    remove(*blank.iter(f"{W}sectPr", f"{W}pPrChange", f"{W}pageBreakBefore", f"{W}framePr", *_END_MARKS))
    runs = [run for run in paragraph.iter("{*}r") if run.find("{*}t") is not None]
    look = look_of(paragraph, max(runs, key=lambda run: len(run.findtext("{*}t")), default=None))
    if is_word(paragraph):
        end_look(blank)[:] = [] if look is None else list(look)
    elif look is not None:
        look = copy.deepcopy(look)
        look.tag = f"{A}endParaRPr"
        remove(look.find(f"{A}hlinkClick"))
        blank.append(look)
    return blank
