"""Links in a Word file, to an address or to one of its own paragraphs."""

import itertools

from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import Bookmarks, Field, field_runs, fields_in, is_deleted
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.links import Link, escaped, linked_runs, relate
from buddy.office.ooxml.text.markup import R, W, enclosing, is_word, remove, shell, unwrap, word_element
from buddy.office.ooxml.text.operations import Searching
from buddy.office.ooxml.text.paragraphs import discard, step_out
from buddy.office.ooxml.text.runs import alone
from buddy.office.ooxml.text.schema import ensure, reset
from buddy.office.ooxml.text.targets import paragraph_at
from buddy.office.ooxml.text.tracking import Tracker, changing


def link(document: WordFile, edit: Link) -> None:
    """Make the words a link. A tracked link is a field, since Word cannot track a `w:hyperlink`."""
    style, tracker, bookmark = document.style("Hyperlink").get(f"{W}styleId"), document.tracker(edit), ""
    if edit.to:
        start = ensure(paragraph_at(document, edit.to, Searching()), "pPr")
        start.addnext(place := word_element("r"))
        bookmark = Bookmarks(document).add("_Link", place, place)
        remove(place)
    addresses: dict[str, dict[str, str]] = {}
    for part, runs in (one for one in linked_runs(document, edit) if one[1]):
        if not all(map(is_word, runs)):
            raise DocumentError("That text is in a chart or SmartArt. Choose text beside it.")
        if part not in addresses:
            addresses[part] = {key: one.get("Target") for key, one in document.package.addresses(part).items()}
        _unlink(addresses[part], runs, tracker)
        for run in runs:
            with changing(ensure(run, "rPr"), tracker) as look:
                remove(look.find(f"{W}rStyle[@{W}val='{style}']"))
                if edit.url or bookmark:
                    reset(look, "rStyle", val=style)
        if tracker and (edit.url or bookmark):
            _track(runs, _code(edit.url, bookmark), tracker)
        elif edit.url or bookmark:
            _wrap(runs, {f"{R}id": relate(document, part, edit.url)} if edit.url else {f"{W}anchor": bookmark})


def _code(url: str | None, bookmark: str | None, tip: str | None = None) -> str:
    switches = (f' \\{letter} "{text.replace(chr(34), "")}"' for letter, text in (("l", bookmark), ("o", tip)) if text)
    return "HYPERLINK" + (f' "{escaped(url)}"' if url else "") + "".join(switches)


def _outermost(run: Element) -> Element:
    """Return a run, or a tracked insertion that holds only it. A link may hold an insertion, but not lie in one."""
    if run.getparent().tag not in (f"{W}ins", f"{W}moveTo"):
        return run
    outer = shell(run.getparent())
    step_out(run)
    run.addprevious(outer)
    outer.append(run)
    return outer


def _wrap(runs: list[Element], settings: dict[str, str]) -> None:
    wrapper = None
    for outer in map(_outermost, runs):
        if wrapper is None or outer.getprevious() is not wrapper:
            outer.addprevious(wrapper := word_element("hyperlink"))
            wrapper.attrib.update(settings)
        wrapper.append(outer)


def _track(runs: list[Element], code: str, tracker: Tracker) -> None:
    """Make some runs a tracked link. Fields must nest, so it is parted where a deleted link begins or ends."""
    fields = [one for one in fields_in([enclosing(runs[0], "p")]) if one.end is not None]
    deleted = [one for one in fields if is_deleted(one.start)]
    for _, group in itertools.groupby(runs, lambda run: [run in one.runs for one in deleted]):
        first, last = (inside := list(group))[0], inside[-1]
        for field in (one for one in fields if one not in deleted):  # such as a page number, which it takes whole
            first = field.start if inside[0] in field.runs and first is inside[0] else first
            last = field.end if inside[-1] in field.runs and last is inside[-1] else last
        _enclose(first, last, code, tracker)


def _enclose(first: Element, last: Element, code: str, tracker: Tracker) -> None:
    *opening, end = field_runs(code, "")
    start = _outermost(first)
    for run in opening:
        start.addprevious(run)
    _outermost(last).addnext(end)
    for run in (*opening, end):
        tracker.run(run, "ins")


def _unlink(addresses: dict[str, str], runs: list[Element], tracker: Tracker | None) -> None:
    """Take off the whole of each link that one of the runs is in, whether it is an element or a field."""
    paragraph = enclosing(runs[0], "p")
    for wrapper in dict.fromkeys(one for run in runs for one in run.iterancestors(f"{W}hyperlink", f"{W}fldSimple")):
        address = addresses.get(wrapper.get(f"{R}id"))
        code = wrapper.get(f"{W}instr") or _code(address, wrapper.get(f"{W}anchor"), wrapper.get(f"{W}tooltip"))
        if enclosing(wrapper, "p") is paragraph and Field(wrapper, code).kind == "HYPERLINK":
            *opening, end = field_runs(code, "")
            wrapper[:] = [*opening, *wrapper, end]
            unwrap(wrapper)
    for field in fields_in([paragraph]):
        if field.kind != "HYPERLINK" or is_deleted(field.start) or set(runs).isdisjoint(field.runs):
            continue
        for mark in _marks(field):
            tracker.run(alone(mark), "del") if tracker else discard(alone(mark))


def _marks(field: Field) -> list[Element]:
    """Return all of a field but its result, or nothing if it does not end in its paragraph."""
    if field.separator is None or field.end is None:
        return []
    places = ((field.start, "begin"), (field.separator, "separate"), (field.end, "end"))
    begin, *others = (run.find(f"{W}fldChar[@{W}fldCharType='{kind}']") for run, kind in places)
    return [begin, *field.pieces, *others]
