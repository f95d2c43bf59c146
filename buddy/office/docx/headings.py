"""Recognising a heading that was typed as body text, and a title that was typed as a heading."""

import re

from buddy.office.docx.stylesheet import Stylesheet, key_of, name_of
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.emphasis import analyse
from buddy.office.ooxml.text.lists import TYPED
from buddy.office.ooxml.text.markup import enclosing
from buddy.office.ooxml.text.runs import text_of

_LONGEST = 60
_OUTLINE = re.compile(
    r"\s*(?:第|[一二三四五六七八九十]+、|[（(][一二三四五六七八九十]|\d+\.\d|Chapter|Article|Section|Part)"
)
_SENTENCE_END = tuple("。；，：！？.;,:!?")


def is_one_line(paragraph: Element) -> bool:
    """Tell whether a paragraph is short, and does not end as a sentence does."""
    text = text_of(paragraph).strip()
    return 0 < len(text) <= _LONGEST and not text.endswith(_SENTENCE_END)


def is_faked(styles: Stylesheet, paragraph: Element) -> bool:
    """Tell whether a line of body text stands out as a heading does: by its weight, or by an outline's number."""
    if not is_one_line(paragraph) or enclosing(paragraph, "tc", "p") is not None or styles.heading_level(paragraph):
        return False
    if key_of(name_of(styles.of(paragraph))).startswith(("title", "subtitle", "caption", "toc", "tableof")):
        return False
    text = text_of(paragraph)
    return bool(analyse(paragraph)[0].get("bold") or (TYPED.match(text) and _OUTLINE.match(text)))


def title_heading(styles: Stylesheet, paragraphs: list[Element]) -> Element | None:
    """Return the first paragraph with text if it is the only heading of level 1, as Markdown's `#` makes a title."""
    written = [one for one in paragraphs if text_of(one).strip()]
    top = [one for one in written if styles.heading_level(one) == 1 or key_of(name_of(styles.of(one))) == "title"]
    is_title = top == written[:1] and top and styles.heading_level(top[0]) and not TYPED.match(text_of(top[0]))
    return top[0] if is_title else None
