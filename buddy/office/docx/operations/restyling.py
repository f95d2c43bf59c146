"""Giving a Word file the look of another, or the official one."""

import re
from collections import Counter
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from buddy.office.docx import official, official_parts
from buddy.office.docx.borrowing import Borrower, fold_into
from buddy.office.docx.document import WordFile
from buddy.office.docx.headings import is_faked, is_one_line, title_heading
from buddy.office.docx.operations.margins import set_margin
from buddy.office.docx.operations.pages import fit_tables, set_page
from buddy.office.docx.operations.styling import UNTRACKED, Style, define, sparing, stands_apart
from buddy.office.docx.page_breaks import avoiding_empty_pages
from buddy.office.docx.sections import sections_of, text_width
from buddy.office.docx.stylesheet import Stylesheet, key_of, name_of
from buddy.office.errors import DocumentError, explaining_damage
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.emphasis import analyse
from buddy.office.ooxml.text.formats import Formats, length
from buddy.office.ooxml.text.formatting import clear_lettering, set_style
from buddy.office.ooxml.text.lists import TYPED
from buddy.office.ooxml.text.markup import W, enclosing, value
from buddy.office.ooxml.text.numbers import Numbers
from buddy.office.ooxml.text.operations import Trackable
from buddy.office.ooxml.text.paragraphs import overwrite
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.schema import drop, ensure, reset
from buddy.office.ooxml.text.tracking import Tracker, changing
from buddy.office.ooxml.text.word_formats import LAYOUT, write_paragraph
from buddy.office.operation import Example
from buddy.text.i18n import tr

_BODY = ("normal", "bodytext", "normal(web)", "normalindent", "plaintext", "bodytextindent", "bodytextfirstindent")
_TYPED_INDENT = re.compile(r"[ \u3000\xa0]{2,4}(?=\S)")


class Restyle(Trackable):
    """Takes the styles, numbering, page set-up, headers and footers of a file, and clears the own formats that would
    hide them. Emphasis and centring stay. Sections pair off if both files have as many."""

    op = "restyle"
    example: ClassVar[Example] = {"like": "template.docx"}
    like: str | None = None
    preset: Literal["gbt9704"] | None = Field(
        None,
        description="the official style (公文), with page numbers; it finds the title, 一、 and （一） headings, "
        "the addressee and the signature itself",
    )
    keep: Numbers | None = Field(None, description="paragraphs that keep their own formats, such as a cover's")

    def reads(self) -> list[str]:
        return [self.like] if self.like else []

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.like) == bool(self.preset):
            raise ValueError("give either like or preset")
        return self


def restyle(document: WordFile, edit: Restyle) -> str:
    tracker = document.tracker(edit)
    kept = set(document.by_number("paragraph", edit.keep)) if edit.keep else set()
    paragraphs = [one for one in document.root.iter(f"{W}p") if one not in kept and enclosing(one, "p") is None]
    document.record_look(tr("Whole document"), {"like": edit.like or "GB/T 9704-2012", "clear": True})
    with avoiding_empty_pages(document, tracker):
        notes = _borrow(document, paragraphs, edit) if edit.like else _make_official(document, paragraphs, edit)
    styles = document.stylesheet()
    document.fit_pictures(paragraphs, tracker)
    document.touch(document.root)
    if faked := document.numbers_of(one for one in paragraphs if is_faked(styles, one)):
        notes.append(f"Paragraphs {faked} look like headings but have no heading style. If they are, use format.")
    return " ".join(filter(None, [*notes, UNTRACKED if tracker else ""]))


def _borrow(document: WordFile, paragraphs: list[Element], edit: Restyle) -> list[str]:
    tracker, widths = document.tracker(edit), {section: text_width(section) for section in sections_of(document)}
    try:
        with explaining_damage():
            source = WordFile(document.files[edit.like or ""])
    except DocumentError:
        advice = "It must be a .docx or a .dotx without a password. Convert an older file with save_as first."
        raise DocumentError(f"{edit.like} cannot be used. {advice}", "bad_arguments") from None
    users = _fold_looks(source)
    body = max(
        users, key=lambda name: sum(len(text_of(one)) for one in users[name] if not is_one_line(one)), default=""
    )
    if any(key_of(name) == "title" for name in users):
        _promote_title(document, paragraphs, tracker)
    borrower = Borrower(source, document)
    with sparing(document, tracker):
        borrower.take_styles()
    is_prose = body and not key_of(body).startswith(("heading", "title", "toc", "list", "caption", "tabletext"))
    _clear_strays(document, paragraphs, body if is_prose else "Normal", tracker)
    _drop_typed_numbers(document, paragraphs, tracker)
    notes = [borrower.take_pages(tracker)]
    fit_tables(document, widths, tracker)
    if borrower.left_out:
        notes.append(
            f"{borrower.left_out} paragraphs of its headers and footers hold objects or fields, and are left out."
        )
    return notes


def _fold_looks(source: WordFile) -> dict[str, list[Element]]:
    """Make each style look as its text does, and Table Text as the cells do. Return the paragraphs of each, by name."""
    styles = Stylesheet(source.ensure("styles"))
    users: dict[str, list[Element]] = {}
    cells = []
    for paragraph in (one for one in source.root.iter(f"{W}p") if text_of(one).strip()):
        if enclosing(paragraph, "tc") is not None:
            cells.append(paragraph)
        elif enclosing(paragraph, "p") is None:
            users.setdefault(name_of(styles.of(paragraph)), []).append(paragraph)
    if cells and styles.find("Table Text") is None:
        usual = Counter(map(styles.of, cells)).most_common(1)[0][0]
        table_text, inherited = source.style("Table Text"), styles.formats(usual)
        define(source, Style(name="Table Text", size=inherited.get("size")))
        if usual is not None:
            reset(table_text, "basedOn", val=usual.get(f"{W}styleId"))
        fold_into(table_text, cells)
        drop(table_text.find(f"{W}pPr"), "jc")
    with sparing(source, None):
        for name, own in users.items():
            if (style := styles.find(name)) is not None:
                # A template's cover and hints are in the body's style too, but do not show how its text looks.
                prose = [one for one in own if not is_one_line(one)]
                fold_into(style, prose if key_of(name) in _BODY else own)
    return users


def _promote_title(document: WordFile, paragraphs: list[Element], tracker: Tracker | None) -> None:
    """Make a title of the only top heading, and move the other headings up a level."""
    styles = document.stylesheet()
    if (title := title_heading(styles, paragraphs)) is None:
        return
    for paragraph in paragraphs:
        if level := styles.heading_level(paragraph):
            _assign(document, paragraph, "Title" if paragraph is title else f"heading {level - 1}", tracker)


def _assign(document: WordFile, paragraph: Element, name: str, tracker: Tracker | None) -> None:
    set_style(paragraph, document.style(name).get(f"{W}styleId"), tracker)


def _clear_strays(document: WordFile, paragraphs: list[Element], body: str, tracker: Tracker | None) -> None:
    """Remove the own formats that would hide the styles, and give body text and cells the styles that are for them."""
    has_cells = any(enclosing(one, "tc") is not None for one in paragraphs)
    body_id, cell_id = (document.style(name).get(f"{W}styleId") for name in (body, "Table Text" if has_cells else body))
    styles, generated = document.stylesheet(), document.generated()
    for paragraph in (one for one in paragraphs if one not in generated):
        name, in_cell = key_of(name_of(styles.of(paragraph))), enclosing(paragraph, "tc") is not None
        is_heading = name.startswith(("heading", "title", "subtitle", "caption"))
        is_listed = styles.inherited(paragraph, "pPr/numPr/numId") not in (None, "0")
        is_placed = value(paragraph, "pPr/jc") in ("center", "right", "end", *["left"] * in_cell)
        clear_lettering(
            paragraph, ("bold", "italic", "color") if is_heading else () if in_cell else ("color",), tracker
        )
        with changing(ensure(paragraph, "pPr"), tracker) as properties:
            stays = {"outlineLvl", *["jc"] * (is_placed and not is_heading), *["ind"] * (is_listed and not is_heading)}
            stays |= {"spacing"} if properties.find(f"{W}sectPr") is not None and not text_of(paragraph) else set()
            drop(properties, *(set(LAYOUT) - stays))
            if name in _BODY or styles.of(paragraph) is styles.default:
                reset(properties, "pStyle", val=cell_id if in_cell else body_id)
            is_indented = length(styles.layout(paragraph).get("indent", "0")).amount > 0
            if is_indented and not is_heading and stands_apart(styles, paragraph):
                write_paragraph(properties, Formats(indent="0"))
                is_indented = False
        if is_indented and (spaces := _TYPED_INDENT.match(text_of(paragraph))):
            overwrite(paragraph, 0, spaces.end(), "", tracker)


def _drop_typed_numbers(document: WordFile, paragraphs: list[Element], tracker: Tracker | None) -> None:
    """Let the styles number the headings. Where others had a typed number, one without stays without."""
    styles = document.stylesheet()
    numbered = {one for one in styles.paragraph_styles() if value(one, "pPr/numPr/numId") not in (None, "0")}
    headings = [one for one in paragraphs if styles.heading_level(one) and styles.of(one) in numbered]
    typed = {one: found.end() for one in headings if (found := TYPED.match(text_of(one))) and found[0] != text_of(one)}
    typed_styles = set(map(styles.of, typed))
    for heading in headings:
        with changing(ensure(heading, "pPr"), tracker) as properties:
            own = value(properties, "numPr/numId")
            if own == "0" or (own is None and heading not in typed and styles.of(heading) in typed_styles):
                ensure(properties, "numPr/numId", val=0)
            else:
                drop(properties, "numPr")
        if heading in typed:
            overwrite(heading, 0, typed[heading], "", tracker)


def _make_official(document: WordFile, paragraphs: list[Element], edit: Restyle) -> list[str]:
    tracker, tracking = document.tracker(edit), {"track": edit.track, "author": edit.author}
    # The red head, with the issuing organ's name, has rules of its own.
    paragraphs = [one for one in paragraphs if not official_parts.is_red_head(one)]
    _promote_title(document, paragraphs, tracker)
    _find_headings(document, paragraphs, tracker)
    signature = official_parts.find_signature(document, paragraphs)
    styles = document.stylesheet()
    for style in styles.paragraph_styles():
        drop(style.find(f"{W}rPr"), *(() if name_of(style) == "Code" else ("rFonts", "color", "spacing")))
    with sparing(document, tracker):
        for definition in official.STYLES:
            style = define(document, definition)
            drop(style.find(f"{W}pPr"), "pBdr", "contextualSpacing")
            ensure(style, "pPr/snapToGrid", val=0)
    ensure(document.style("Normal"), "rPr/spacing", val=official.CHARACTER_SPACING)
    _clear_strays(document, paragraphs, "Normal", tracker)
    official_parts.set_addressee(document, paragraphs, tracker)
    official_parts.set_signature(signature, tracker)
    set_page(document, official.PAGE.model_copy(update=tracking))
    for footer in official.FOOTERS:
        set_margin(document, footer.model_copy(update=tracking))
    return [f"The title's font, {official.TITLE_FONT}, does not come with Windows. Without it, Word shows another."]


def _find_headings(document: WordFile, paragraphs: list[Element], tracker: Tracker | None) -> None:
    """Give the title its style, and each heading that of the level which its number shows."""
    styles, generated = document.stylesheet(), document.generated()
    lines = [
        one for one in paragraphs if text_of(one).strip() and enclosing(one, "tc") is None and one not in generated
    ]
    for paragraph in filter(is_one_line, lines):
        level = next((n for n, number in enumerate(official.LEVELS, 1) if number.match(text_of(paragraph))), 0)
        if level and (level <= 2 or styles.heading_level(paragraph) or is_faked(styles, paragraph)):
            _assign(document, paragraph, f"heading {level}", tracker)
    if not document.in_style(lines, "Title"):
        opening = [one for one in lines[:4] if is_one_line(one) and not TYPED.match(text_of(one))]
        centred = [one for one in opening if styles.inherited(one, "pPr/jc") == "center" or is_faked(styles, one)]
        if centred and not styles.heading_level(title := max(centred, key=lambda one: analyse(one)[0].get("size", 0))):
            _assign(document, title, "Title", tracker)
