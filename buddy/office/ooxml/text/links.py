"""Making words a link, and taking a link off them."""

import re
import zlib
from typing import ClassVar, Self
from urllib.parse import quote

from pydantic import Field, model_validator

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.markup import A, R, W, contents, enclosing, is_word, remove, unwrap, word_element
from buddy.office.ooxml.text.operations import Searching, Where
from buddy.office.ooxml.text.paragraphs import step_out
from buddy.office.ooxml.text.runs import runs_between, text_of
from buddy.office.ooxml.text.schema import drop, ensure, reset
from buddy.office.ooxml.text.targets import Targeted, paragraph_at, select
from buddy.office.ooxml.text.wording import excerpt
from buddy.office.operation import Example

_ADDRESS = re.compile(r"(?i)(?:https?://|mailto:)\S.*")
_FIELD = re.compile(r"\s*HYPERLINK\b", re.IGNORECASE)


class Link(Targeted):
    """Makes the words a link, or changes their link."""

    op = "link"
    example: ClassVar[Example] = {"on": "our terms", "url": "https://example.com/terms"}
    url: str | None = Field(None, max_length=2000, description='a web or mailto: address; "" takes the link off')
    to: Where | None = Field(None, description="instead, a paragraph in Word, or a slide's number")

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if (self.url is None) == (self.to is None):
            raise ValueError("give either url or to")
        if self.url and not (_ADDRESS.fullmatch(self.url) and self.url.isprintable()):
            raise ValueError("url must start with https://, http:// or mailto:")
        return self


def link(document: Document, edit: Link) -> None:
    selections = select(document, edit)
    if document.tracker(edit):
        raise DocumentError("Word does not track a link's address. Set track to false.")
    parts = {story.root.getroottree().getroot(): story.part for story in document.stories(edit.slide)}
    for paragraph, words in selections:
        part = parts[paragraph.getroottree().getroot()]
        if runs := runs_between(paragraph, *(words or (0, len(text_of(paragraph))))):
            (_link_in_word if is_word(paragraph) else _link_on_slide)(document, part, runs, edit)
        document.touch(paragraph)
    subject = excerpt([edit.on] if edit.on else (text_of(one.paragraph) for one in selections), len(selections))
    document.record_look(subject, {"link": edit.url or edit.to or "none"})


def _relate(document: Document, part: str, url: str) -> str:
    return document.package.link(part, quote(url.strip(), safe="%/:?#[]@!$&'()*+,;="))


def _link_on_slide(document: Document, part: str, runs: list[Element], edit: Link) -> None:
    settings = {}
    if edit.url:
        settings = {f"{R}id": _relate(document, part, edit.url)}
    elif edit.to:
        slides = {story.slide: story.part for story in document.stories() if story.kind == "slide"}
        if not isinstance(edit.to, int) or edit.to not in slides:
            raise DocumentError(f"to must be the number of one of the {len(slides)} slides.", "bad_arguments")
        key = document.package.relate(part, "slide", slides[edit.to])
        settings = {f"{R}id": key, "action": "ppaction://hlinksldjump"}
    for run in runs:
        drop(run.find(f"{A}rPr"), "hlinkClick")
        if settings:
            ensure(run, "rPr/hlinkClick").attrib.update(settings)


def _link_in_word(document: Document, part: str, runs: list[Element], edit: Link) -> None:
    for run in runs:
        _unlink(run)
    settings = {}
    if edit.url:
        settings = {f"{R}id": _relate(document, part, edit.url)}
    elif edit.to:
        settings = {f"{W}anchor": _bookmark(document, paragraph_at(document, edit.to, Searching()))}
    style = document.style("Hyperlink").get(f"{W}styleId")
    wrapper = None
    for run in runs:
        if not settings:
            remove(run.find(f"{W}rPr/{W}rStyle[@{W}val='{style}']"))
            continue
        reset(ensure(run, "rPr"), "rStyle", val=style)
        outer = run.getparent() if run.getparent().tag in (f"{W}ins", f"{W}moveTo") else run
        if outer is not run:  # a link may hold a tracked insertion, but not lie in one
            twin = word_element("ins")
            twin.tag = outer.tag
            twin.attrib.update(outer.attrib)
            step_out(run)
            run.addprevious(outer := twin)
            twin.append(run)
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


def _bookmark(document: Document, paragraph: Element) -> str:
    """Return the name of a hidden bookmark at a paragraph's start, making it if need be."""
    names = (start.get(f"{W}name", "") for start in paragraph.iterfind(f"{W}bookmarkStart"))
    if name := next((one for one in names if one.startswith("_Link")), ""):
        return name
    taken = (one.get(f"{W}id", "") for story in document.stories() for one in story.root.iterfind(f".//*[@{W}id]"))
    number = 1 + max((int(one) for one in taken if one.isdecimal()), default=0)
    name = f"_Link{number}_{zlib.crc32(text_of(paragraph).encode()):x}"  # still its own when files are joined
    position = len(paragraph.findall(f"{W}pPr"))
    paragraph[position:position] = (
        word_element("bookmarkStart", id=number, name=name),
        word_element("bookmarkEnd", id=number),
    )
    return name
