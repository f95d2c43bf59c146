"""The operation that changes how text looks, in a Word file or a deck."""

from collections.abc import Collection
from typing import ClassVar, Self

from pydantic import Field, model_validator

from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text import slide_formats, word_formats
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.emphasis import analyse
from buddy.office.ooxml.text.formats import CHARACTER_FORMATS, FORMATS, Formats
from buddy.office.ooxml.text.lists import TYPED
from buddy.office.ooxml.text.markup import A, W, enclosing, is_word, remove, value
from buddy.office.ooxml.text.operations import Words
from buddy.office.ooxml.text.runs import runs_between, text_of
from buddy.office.ooxml.text.schema import FILLS, drop, ensure, reset
from buddy.office.ooxml.text.targets import Selection, Targeted, select
from buddy.office.ooxml.text.tracking import Tracker, changing
from buddy.office.ooxml.text.wording import excerpt
from buddy.office.operation import Example

_LETTERING = ("rFonts", "sz", "szCs", "spacing", "w", "kern", "position", "snapToGrid")
_WORD_LOOKS = (*_LETTERING, "caps", "smallCaps", *(name for names in word_formats.HOLDERS.values() for name in names))


class Format(Formats, Targeted):
    """Character formats take the quoted words, and paragraph formats their paragraph."""

    op = "format"
    example: ClassVar[Example] = {"on": "sixty days", "bold": True, "color": "#C00000"}
    common: ClassVar[tuple[str, ...]] = (*Targeted.common, *FORMATS)
    style: Words | None = Field(
        None, description="in Word, a style's name; it clears the paragraph's own formats, but not emphasis inside it"
    )
    clear: bool = Field(False, description="first remove all own formats, emphasis too")

    @model_validator(mode="after")
    def _has_format(self) -> Self:
        if not (self.given() or self.style or self.clear):
            raise ValueError("give a format to set")
        return self


def format_text(document: Document, edit: Format) -> str:
    selections, tracker = select(document, edit), document.tracker(edit)
    style = document.style(edit.style) if edit.style else None
    for selection in selections:
        _format(selection, edit, style, tracker)
    paragraphs = list(dict.fromkeys(selection.paragraph for selection in selections))
    document.touch(*paragraphs)
    document.fit_pictures(paragraphs, tracker)
    shown = [paragraph for paragraph in paragraphs if enclosing(paragraph, "Fallback") is None]
    settings = {"clear": edit.clear or None, "style": edit.style, **edit.given()}
    document.record_look(excerpt([edit.on] if edit.on else map(text_of, shown), len(shown)), settings, tracker)
    many = f"{len(shown)} paragraphs: {document.numbers_of(shown, edit.slide)}".removesuffix(": ")
    note = f"Formatted in {repr(text_of(shown[0]).strip()[:40]) if len(shown) == 1 else many}."
    is_numbered = style is not None and value(style, "pPr/numPr/numId") not in (None, "0")
    if is_numbered and (typed := document.numbers_of(one for one in shown if TYPED.match(text_of(one)))):
        note += f" The style numbers them, and {typed} have a typed number too: remove that with replace or restyle."
    return note


def _format(selection: Selection, edit: Format, style: Element | None, tracker: Tracker | None) -> None:
    paragraph, words = selection
    is_character_style = style is not None and style.get(f"{W}type") == "character"
    if style is not None and not is_character_style:
        set_style(paragraph, style.get(f"{W}styleId"), tracker)
    if edit.clear or is_character_style or edit.given().keys() & set(CHARACTER_FORMATS):
        for look in _looks(selection):
            with changing(look, tracker):
                if edit.clear:
                    clear_look(look)
                if style is not None and is_character_style:
                    reset(look, "rStyle", val=style.get(f"{W}styleId"))
                (word_formats if is_word(look) else slide_formats).write_characters(look, edit)
    if (edit.clear and not words) or edit.given().keys() - set(CHARACTER_FORMATS):
        with changing(ensure(paragraph, "pPr"), tracker) as properties:
            if edit.clear and not words:
                _clear_layout(properties)
            writer = word_formats if is_word(paragraph) else slide_formats
            writer.write_paragraph(properties, edit, analyse(paragraph)[0].get("size"))


def _looks(selection: Selection) -> list[Element]:
    """Return the properties of the chosen runs. A whole paragraph's include its end, which its number follows."""
    paragraph, words = selection
    if words:
        return [ensure(run, "rPr") for run in runs_between(paragraph, *words)]
    end = ensure(paragraph, "pPr/rPr") if is_word(paragraph) else ensure(paragraph, "endParaRPr")
    return [*(ensure(run, "rPr") for run in own_runs(paragraph)), end]


def own_runs(paragraph: Element) -> list[Element]:
    """Return a paragraph's runs, without those of its text boxes or those that a tracked change deletes."""
    runs = paragraph.iter(f"{W}r", f"{A}r", f"{A}br", f"{A}fld")
    return [run for run in runs if enclosing(run, "p", "del", "moveFrom") is paragraph]


def clear_look(look: Element) -> None:
    if is_word(look):
        _drop_formats(look, _WORD_LOOKS)
        return
    drop(look, *FILLS, "highlight", "latin", "ea", "cs", "ln", "effectLst")
    for key in ("b", "i", "u", "strike", "sz", "baseline", "cap", "spc"):
        look.attrib.pop(key, None)


def _clear_layout(properties: Element) -> None:
    drop(properties, *word_formats.LAYOUT, "shd", "pBdr", "lnSpc", "spcBef", "spcAft")
    for key in ("algn", "marL", "marR", "indent"):
        properties.attrib.pop(key, None)


def _drop_formats(look: Element, names: Collection[str]) -> None:
    """Remove properties of a Word run, but not a symbol font, without which its text would read otherwise."""
    kept = "rFonts" if word_formats.has_symbol_font(look) else ""
    remove(*(one for one in look.iterchildren(f"{W}*") if local_name(one) in names and local_name(one) != kept))


def set_style(paragraph: Element, style_id: str, tracker: Tracker | None) -> None:
    """Give a Word paragraph a style, and remove the own formats that would hide it."""
    with changing(ensure(paragraph, "pPr"), tracker) as properties:
        drop(properties, *word_formats.LAYOUT)
        reset(properties, "pStyle", val=style_id)
    clear_lettering(paragraph, ("bold", "italic", "color"), tracker)


def clear_lettering(paragraph: Element, formats: Collection[str], tracker: Tracker | None) -> None:
    """Remove the own fonts and sizes of a Word paragraph, and each of these formats that all of its text has."""
    whole, stretches = analyse(paragraph)
    varying = {name for stretch in stretches for name in stretch.emphasis}
    uniform = (name for name in formats if name in whole and name not in varying)
    names = {*_LETTERING, *(holder for name in uniform for holder in word_formats.HOLDERS[name])}
    looks = (run.find(f"{W}rPr") for run in own_runs(paragraph))
    for look in (*looks, paragraph.find(f"{W}pPr/{W}rPr")):
        if look is not None:
            with changing(look, tracker):
                _drop_formats(look, names)
