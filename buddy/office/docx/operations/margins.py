"""The headers, footers and watermark of a Word file."""

import re
from typing import ClassVar, Literal

from pydantic import Field

from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import field_runs
from buddy.office.docx.operations.pages import OnSections
from buddy.office.docx.sections import MARGINS, Margins, has_even_pages, is_on, pages_in_use, sections_of, text_width
from buddy.office.errors import DocumentError
from buddy.office.markdown.spans import ems
from buddy.office.ooxml.package import Element, parse
from buddy.office.ooxml.text.formats import EAST_ASIAN, FORMATS, Color, Formats
from buddy.office.ooxml.text.markup import W, enclosing, remove, word_element
from buddy.office.ooxml.text.operations import Text
from buddy.office.ooxml.text.runs import new_runs
from buddy.office.ooxml.text.schema import ensure, measure
from buddy.office.ooxml.text.tracking import Tracker, changing
from buddy.office.ooxml.text.word_formats import write_characters, write_paragraph
from buddy.office.operation import Example
from buddy.text.i18n import tr

_FIELDS = {"{page}": "PAGE", "{pages}": "NUMPAGES", "{section_pages}": "SECTIONPAGES", "{chapter}": "STYLEREF 1"}
_PLACEHOLDER = re.compile(r"(?<!\{)(\{[a-z_]+\})", re.IGNORECASE)
_VML = "urn:schemas-microsoft-com:vml"
_WATERMARK = "PowerPlusWaterMarkObject"
"""Word knows its own watermarks by this start of their id, so its menu can change and remove ours."""


class _Margin(Formats, OnSections):
    common: ClassVar[tuple[str, ...]] = (*OnSections.common, *FORMATS)
    text: Text
    pages: Literal["first", "odd", "even"] | None = None


class Header(_Margin):
    """Sets the header's text, with any of `format`'s formats, and keeps its pictures. It may hold {page}, {pages},
    {section_pages} and {chapter}. It is centred, and tabs part it into left, centre and right. "" empties it."""

    op = "header"
    example: ClassVar[Example] = {"text": "Acme\t\t{chapter}", "size": 9}


class Footer(_Margin):
    """Like `header`."""

    op = "footer"
    example: ClassVar[Example] = {"text": "第 {page} 页"}


class Watermark(OnSections):
    """Sets pale, slanted words behind each page. "" removes them."""

    op = "watermark"
    example: ClassVar[Example] = {"text": "DRAFT"}
    text: Text = Field(max_length=100)
    color: Color = "C0C0C0"


def set_margin(document: WordFile, edit: Header | Footer) -> None:
    if unknown := [name for name in _PLACEHOLDER.findall(edit.text) if name.lower() not in _FIELDS]:
        raise DocumentError(f"{unknown[0]} is not known. There are: {', '.join(_FIELDS)}.", "bad_arguments")
    tracker, margins, chosen = document.tracker(edit), Margins(document), sections_of(document, edit.section)
    _set_apart(document, margins, chosen, edit.pages, tracker)
    every = ["default", *["even"] * has_even_pages(document)]
    pages = {None: every, "odd": ["default"]}.get(edit.pages) or [str(edit.pages)]
    slots = [(section, edit.op, one) for section in chosen for one in pages]
    margins.separate(slots)
    for part, section in {margins.parts[slot]: slot[0] for slot in slots}.items():
        lines = [_line(document, line, edit, text_width(section)) for line in edit.text.split("\n")]
        _replace_text(document.package.xml(part), lines, tracker)
    margins.store()
    place = tr("Header") if edit.op == "header" else tr("Footer")
    settings = {"text": edit.text or "none", "pages": edit.pages, **edit.given()}
    document.record_look(f"{place}, {edit.subject}", settings, tracker)


def _set_apart(
    document: WordFile, margins: Margins, chosen: list[Element], pages: str | None, tracker: Tracker | None
) -> None:
    """Give first or even pages headers and footers of their own, which start as those that they showed."""
    fresh: list[tuple[Element, str]] = []
    if pages == "first":
        fresh = [(section, "first") for section in chosen if not is_on(section, "titlePg")]
        for section, _ in fresh:
            with changing(section, tracker):
                ensure(section, "titlePg", val=None)
    elif pages and not has_even_pages(document):
        fresh = [(section, "even") for section in margins.sections]
        document.switch_on("evenAndOddHeaders")
    copies = {"": ""}
    for section, own, kind in ((section, own, kind) for section, own in fresh for kind in MARGINS):
        if (part := margins.parts[section, kind, "default"]) not in copies:
            copies[part] = margins.add(kind, part)
        margins.parts[section, kind, own] = copies[part]


def _line(document: WordFile, text: str, edit: Header | Footer, width: int) -> Element:
    paragraph = word_element("p")
    ensure(paragraph, "pPr/pStyle", val=document.style(edit.op).get(f"{W}styleId"))
    properties = ensure(paragraph, "pPr")
    write_paragraph(properties, Formats(align="left" if "\t" in text else "center", indent="0"))
    write_paragraph(properties, edit)
    if not text and not edit.line_below:  # the header style of a Chinese Word draws a line
        write_paragraph(properties, Formats(line_below="none"))
    if "\t" in text:
        styles = document.stylesheet()
        inherited = (tab for style in styles.chain(styles.of(paragraph)) for tab in style.iterfind(f"{W}pPr/{W}tabs/*"))
        stops = {measure(tab, "pos"): "clear" for tab in inherited} | {width: "right"}
        stops |= {width // 2: "center"} if text.count("\t") > 1 else {}
        ensure(properties, "tabs").extend(word_element("tab", val=stops[at], pos=at) for at in sorted(stops))
    write_characters(look := ensure(word_element("r"), "rPr"), edit)
    for piece in _PLACEHOLDER.split(text):
        if code := _FIELDS.get(piece.lower()):  # Word works these out whenever it lays out a page
            paragraph.extend(field_runs(code, "1" if code == "PAGE" else "", look))
        else:
            paragraph.extend(new_runs(paragraph, piece, look))
    return paragraph


def _replace_text(root: Element, lines: list[Element], tracker: Tracker | None) -> None:
    """Put paragraphs in place of all that a header holds. Its watermark stays, and so do its pictures beside text."""
    has_text = any(line.find(f".//{W}r") is not None for line in lines)
    drawn = (run for run in root.iter(f"{W}r") if enclosing(run, "r", "del") is None and _is_picture(run))
    kept = [run for run in drawn if has_text or _is_watermark(run)]
    if tracker:
        for line in lines:
            tracker.block(line, "ins")
    lines[0][1:1] = kept
    old = list(root)
    if tracker and kept:  # a rejection must find them in a paragraph that stays
        remove(lines[0].find(f"{W}pPr/{W}rPr/{W}ins"))
    for block in old:
        tracker.block(block, "del") if tracker else remove(block)
    root.extend(lines)


def _is_picture(run: Element) -> bool:
    is_drawn = next(run.iter(f"{W}drawing", f"{W}pict"), None) is not None
    return is_drawn and next(run.iter(f"{W}t", f"{W}instrText"), None) is None


def _is_watermark(run: Element) -> bool:
    return any("watermark" in shape.get("id", "").lower() for shape in run.iter(f"{{{_VML}}}shape"))


def set_watermark(document: WordFile, edit: Watermark) -> None:
    margins, chosen = Margins(document), sections_of(document, edit.section)
    slots = [(section, "header", pages) for section in chosen for pages in pages_in_use(document, section)]
    if not edit.text:
        slots = [slot for slot, part in margins.parts.items() if part and slot[0] in chosen and slot[1] == "header"]
    margins.separate(slots)
    for part, section in {margins.parts[slot]: slot[0] for slot in slots}.items():
        root = document.package.xml(part)
        remove(*(run for run in root.iter(f"{W}r") if _is_watermark(run)))
        if edit.text:
            if root.find(f"{W}p") is None:
                root.append(word_element("p"))
            root.find(f"{W}p").append(_watermark(edit, text_width(section) / 20, re.sub(r"\D", "", part)))
    margins.store()
    document.record_look(f"{tr('Watermark')}, {edit.subject}", {"text": edit.text or "none"})


def _watermark(edit: Watermark, room: float, number: str) -> Element:
    """Return a run with WordArt in the middle of the page. `room` is the text's width in points."""
    text = " ".join(edit.text.split())
    height = min(room / max(ems(text), 1), 120)
    style = (
        f"position:absolute;margin-left:0;margin-top:0;width:{height * ems(text):.0f}pt;height:{height:.0f}pt;"
        "rotation:315;z-index:-251657216;mso-position-horizontal:center;mso-position-horizontal-relative:margin;"
        "mso-position-vertical:center;mso-position-vertical-relative:margin"
    )
    run = parse(
        f'<w:r xmlns:w="{W[1:-1]}" xmlns:v="{_VML}" xmlns:o="urn:schemas-microsoft-com:office:office"><w:pict>'
        '<v:shapetype id="_x0000_t136" coordsize="21600,21600" o:spt="136" path="m0,0l21600,0m0,21600l21600,21600e">'
        '<v:path textpathok="t"/><v:textpath on="t" fitshape="t"/></v:shapetype>'
        f'<v:shape id="{_WATERMARK}{number}" type="#_x0000_t136" style="{style}" o:allowincell="f" '
        f'fillcolor="#{edit.color}" stroked="f"><v:fill opacity=".5"/><v:textpath/></v:shape></w:pict></w:r>'
    )
    font = "SimSun" if EAST_ASIAN.search(text) else "Calibri"
    run[0][1][1].attrib.update({"style": f'font-family:"{font}";font-size:1pt', "string": text})
    return run
