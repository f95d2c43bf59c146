"""Defining and applying a Word file's styles."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from pydantic import Field

from buddy.office.docx.document import WordFile
from buddy.office.docx.page_breaks import avoiding_empty_pages
from buddy.office.docx.stylesheet import Stylesheet, key_of, name_of
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text import formatting
from buddy.office.ooxml.text.emphasis import analyse
from buddy.office.ooxml.text.formats import CHARACTER_FORMATS, FORMATS, Formats, length
from buddy.office.ooxml.text.markup import W, enclosing, value
from buddy.office.ooxml.text.operations import Trackable, Words
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.schema import ensure, reset
from buddy.office.ooxml.text.tracking import Tracker, changing
from buddy.office.ooxml.text.word_formats import read_paragraph, write_characters, write_paragraph
from buddy.office.operation import Example
from buddy.text.i18n import tr

UNTRACKED = "Styles themselves are changed without tracking. Tell the user."
_NO_PROSE = ("heading", "title", "subtitle", "toc", "caption", "header", "footer", "tabletext", "code", "footnote")
_FLUSH = Formats(indent="0")


class Style(Formats, Trackable):
    """Sets any of `format`'s formats in a style, and makes it if it is new. Normal is the body text."""

    op = "style"
    example: ClassVar[Example] = {"name": "Heading 1", "east_asian_font": "黑体", "size": "三号"}
    common: ClassVar[tuple[str, ...]] = (*Trackable.common, *FORMATS)
    name: Words = Field(max_length=200)
    based_on: Words | None = None
    level: int | None = Field(default=None, ge=0, le=9, description="in the outline and the contents; 0 is body text")


def set_style(document: WordFile, edit: Style) -> str:
    tracker = document.tracker(edit)
    users = document.in_style((one for one in document.everywhere(f"{W}p") if text_of(one).strip()), edit.name)
    hiding = {one: (analyse(one)[0] | read_paragraph(one.find(f"{W}pPr"))).keys() & edit.given() for one in users}
    with avoiding_empty_pages(document, tracker), sparing(document, tracker):
        define(document, edit)
    settings = {"based_on": edit.based_on, "level": edit.level, **edit.given()}
    document.record_look(tr("Style {name}", name=edit.name), settings)
    notes = [UNTRACKED] if tracker else []
    if numbers := document.numbers_of(one for one, own in hiding.items() if own and enclosing(one, "tc") is None):
        names = ", ".join(sorted(set().union(*hiding.values())))
        notes.append(f"Paragraphs {numbers} keep their own {names}. To clear that, give them the style with format.")
    return " ".join(notes)


def format_text(document: WordFile, edit: formatting.Format) -> str:
    if not (edit.style or edit.page_break_before):
        return formatting.format_text(document, edit)
    with avoiding_empty_pages(document, document.tracker(edit)):
        return formatting.format_text(document, edit)


def define(document: WordFile, edit: Style) -> Element:
    """Write an edit's settings into its style, and return that."""
    base = document.style(edit.based_on) if edit.based_on else None
    styles = Stylesheet(document.ensure("styles"))
    if (style := styles.obtain(edit.name)) is None:
        style = styles.add(edit.name)
    kind = style.get(f"{W}type", "paragraph")
    if kind != "paragraph" and (kind == "numbering" or edit.level or edit.given().keys() - set(CHARACTER_FORMATS)):
        raise DocumentError(f"{edit.name} is a {kind} style, which does not take these formats.", "bad_arguments")
    if base is not None:
        if style in styles.chain(base) or base.get(f"{W}type", "paragraph") != kind:
            raise DocumentError(f"{edit.name} cannot be based on {edit.based_on}.", "bad_arguments")
        reset(style, "basedOn", val=base.get(f"{W}styleId"))
    write_characters(ensure(style, "rPr"), edit)
    if kind == "paragraph":
        write_paragraph(ensure(style, "pPr"), edit, styles.formats(style).get("size"))
        if edit.level is not None:
            ensure(style, "pPr/outlineLvl", val=edit.level - 1 if edit.level else 9)
        if (twin := styles.by_id.get(value(style, "link"))) is not None:  # Word keeps the two alike
            write_characters(ensure(twin, "rPr"), edit)
    return style


@contextmanager
def sparing(document: WordFile, tracker: Tracker | None) -> Iterator[None]:
    """Keep what the block does to the body text's style from indenting headings, cells and centred lines, and from
    cutting off pictures."""
    styles = document.stylesheet()
    was_flush = {style for style in styles.paragraph_styles() if styles.formats(style).get("indent", "0") == "0"}
    yield
    styles = document.stylesheet()
    for style in styles.paragraph_styles():
        is_prose = not key_of(name_of(style)).startswith(_NO_PROSE)
        if not is_prose and "indent" not in read_paragraph(style.find(f"{W}pPr")) and _is_indented(styles, style):
            write_paragraph(ensure(style, "pPr"), _FLUSH)
    indented = {style for style in was_flush if style.getparent() is not None and _is_indented(styles, style)}
    paragraphs = document.everywhere(f"{W}p")
    for paragraph in (one for one in paragraphs if styles.of(one) in indented):
        if "indent" not in read_paragraph(paragraph.find(f"{W}pPr")) and stands_apart(styles, paragraph):
            with changing(ensure(paragraph, "pPr"), tracker) as properties:
                write_paragraph(properties, _FLUSH)
    document.fit_pictures(paragraphs, tracker)


def _is_indented(styles: Stylesheet, style: Element) -> bool:
    return length(styles.formats(style).get("indent", "0")).amount > 0


def stands_apart(styles: Stylesheet, paragraph: Element) -> bool:
    """Tell whether a paragraph is no running text, so that a first-line indent would put it out of line."""
    is_picture = not text_of(paragraph).strip() and paragraph.find(f".//{W}drawing") is not None
    is_inside = enclosing(paragraph, "tc", "txbxContent", "hdr", "ftr") is not None
    return is_picture or is_inside or styles.inherited(paragraph, "pPr/jc") in ("center", "right", "end")
