"""Removing the typed page breaks that would leave an empty page before a paragraph that starts a page by itself."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager

from buddy.office.docx.document import WordFile
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.arranging import take_out
from buddy.office.ooxml.text.markup import W, remove
from buddy.office.ooxml.text.paragraphs import is_empty
from buddy.office.ooxml.text.runs import alone, text_of
from buddy.office.ooxml.text.tracking import Tracker

_TYPED = f"{W}r/{W}br[@{W}type='page']"
_BLOCKS = (f"{W}p", f"{W}tbl", f"{W}sdt")


def remove_page_breaks(paragraph: Element, tracker: Tracker | None) -> None:
    """Remove the typed page breaks just before a paragraph's text."""
    block = [paragraph, *paragraph.iterancestors(*_BLOCKS)][-1]
    for holder in (paragraph, *itertools.islice(block.itersiblings(*_BLOCKS, preceding=True), 1)):
        is_last = holder is not paragraph
        for mark in holder.findall(_TYPED):
            run = alone(mark)
            if not any(map(text_of, run.itersiblings(preceding=not is_last))):
                tracker.run(run, "del") if tracker else remove(run)
                if is_last and is_empty(holder) and holder.find(f"{W}pPr/{W}sectPr") is None:
                    take_out(holder)


@contextmanager
def avoiding_empty_pages(document: WordFile, tracker: Tracker | None) -> Iterator[None]:
    """Remove the typed breaks before the paragraphs that the block makes start a page, as a chapter's style may."""
    earlier = set(_doubled(document))
    yield
    for paragraph in [one for one in _doubled(document) if one not in earlier]:
        document.touch(paragraph, *paragraph.xpath("preceding-sibling::*[local-name()='p'][1]"))
        remove_page_breaks(paragraph, tracker)


def _doubled(document: WordFile) -> list[Element]:
    """Return the paragraphs that start a page by their format, and hold or follow a typed break."""
    holders = [mark.getparent().getparent() for mark in document.root.iterfind(f"{W}body/{W}p/{_TYPED}")]
    if not holders:
        return []
    styles = document.stylesheet()
    near = dict.fromkeys(one for holder in holders for one in (holder, next(holder.itersiblings(*_BLOCKS), holder)))
    return [one for one in near if one.tag == f"{W}p" and styles.layout(one).get("page_break_before")]
