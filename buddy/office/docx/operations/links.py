"""Links in a Word file, to an address or to one of its own paragraphs."""

import re

from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import Bookmarks
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.links import Link, linked_runs, relate
from buddy.office.ooxml.text.markup import R, W, contents, enclosing, is_word, remove, shell, unwrap, word_element
from buddy.office.ooxml.text.operations import Searching
from buddy.office.ooxml.text.paragraphs import step_out
from buddy.office.ooxml.text.schema import ensure, reset
from buddy.office.ooxml.text.targets import paragraph_at

_FIELD = re.compile(r"\s*HYPERLINK\b", re.IGNORECASE)


def link(document: WordFile, edit: Link) -> None:
    style, settings = document.style("Hyperlink").get(f"{W}styleId"), {}
    if edit.to:
        start = ensure(paragraph_at(document, edit.to, Searching()), "pPr")
        start.addnext(place := word_element("r"))
        settings = {f"{W}anchor": Bookmarks(document).add("_Link", place, place)}
        remove(place)
    for part, runs in linked_runs(document, edit):
        if not all(map(is_word, runs)):
            raise DocumentError("That text is in a chart or SmartArt. Choose text beside it.")
        settings = {f"{R}id": relate(document, part, edit.url)} if edit.url else settings
        for run in runs:
            _unlink(run)
            remove(run.find(f"{W}rPr/{W}rStyle[@{W}val='{style}']"))
        if settings:
            _wrap(runs, settings, style)


def _wrap(runs: list[Element], settings: dict[str, str], style: str) -> None:
    wrapper = None
    for run in runs:
        reset(ensure(run, "rPr"), "rStyle", val=style)
        outer = run
        if run.getparent().tag in (f"{W}ins", f"{W}moveTo"):  # a link may hold a tracked insertion, but not lie in one
            outer = shell(run.getparent())
            step_out(run)
            run.addprevious(outer)
            outer.append(run)
        if wrapper is None or outer.getprevious() is not wrapper:
            outer.addprevious(wrapper := word_element("hyperlink"))
            wrapper.attrib.update(settings)
        wrapper.append(outer)


def _unlink(run: Element) -> None:
    """Take off the whole link that a run is in, whether it is an element or a field."""
    wrapper = enclosing(run, "hyperlink", "fldSimple")
    if wrapper is not None and (wrapper.tag == f"{W}hyperlink" or _FIELD.match(wrapper.get(f"{W}instr", ""))):
        unwrap(wrapper)
    code: list[Element] = []
    for earlier in run.itersiblings(f"{W}r", preceding=True):
        if (kind := _field_mark(earlier)) == "end":
            return
        code += [earlier] if code or kind == "separate" else []
        if kind == "begin":
            break
    end = next((later for later in run.itersiblings(f"{W}r") if _field_mark(later)), None)
    text = "".join(piece.text or "" for one in reversed(code) for piece in one.iter(f"{W}instrText"))
    if _FIELD.match(text) and end is not None and _field_mark(end) == "end":
        remove(*(piece for one in (*code, end) for piece in one.iterchildren(f"{W}instrText", f"{W}fldChar")))
        remove(*(one for one in (*code, end) if not contents(one)))


def _field_mark(run: Element) -> str:
    return next((str(mark.get(f"{W}fldCharType")) for mark in run.iterfind(f"{W}fldChar")), "")
