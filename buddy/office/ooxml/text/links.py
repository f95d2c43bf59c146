"""Making words a link, and taking a link off them."""

import re
from collections.abc import Iterator
from typing import ClassVar, Self
from urllib.parse import quote

from pydantic import Field, model_validator

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.markup import A, R
from buddy.office.ooxml.text.operations import Where
from buddy.office.ooxml.text.runs import runs_between, text_of
from buddy.office.ooxml.text.schema import drop, ensure
from buddy.office.ooxml.text.targets import Targeted, select
from buddy.office.ooxml.text.wording import excerpt
from buddy.office.operation import Example

_ADDRESS = re.compile(r"(?i)(?:https?://|mailto:)\S.*")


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


def linked_runs(document: Document, edit: Link) -> Iterator[tuple[str, list[Element]]]:
    """Yield the runs that an edit means in each paragraph, with the name of their part."""
    selections = select(document, edit)
    subject = excerpt([edit.on] if edit.on else (text_of(one.paragraph) for one in selections), len(selections))
    document.record_look(subject, {"link": edit.url or edit.to or "none"}, document.tracker(edit))
    parts = document.parts_by_root(edit.slide)
    for paragraph, words in selections:
        runs = runs_between(paragraph, *(words or (0, len(text_of(paragraph)))))
        yield parts[paragraph.getroottree().getroot()], runs
        document.touch(paragraph)


def relate(document: Document, part: str, url: str) -> str:
    """Add an address to a part's relationships, and return its id."""
    return document.package.link(part, escaped(url))


def escaped(url: str) -> str:
    return quote(url.strip(), safe="%/:?#[]@!$&'()*+,;=")


def link_on_slide(document: Document, edit: Link) -> None:
    slides = {story.slide: story.part for story in document.stories() if story.kind == "slide"}
    if edit.to and edit.to not in slides:
        raise DocumentError(f"to must be the number of one of the {len(slides)} slides.", "bad_arguments")
    for part, runs in linked_runs(document, edit):
        settings = {f"{R}id": relate(document, part, edit.url)} if edit.url else {}
        if isinstance(edit.to, int):
            key = document.package.relate(part, "slide", slides[edit.to])
            settings = {f"{R}id": key, "action": "ppaction://hlinksldjump"}
        for run in runs:
            drop(run.find(f"{A}rPr"), "hlinkClick")
            if settings:
                ensure(run, "rPr/hlinkClick").attrib.update(settings)
