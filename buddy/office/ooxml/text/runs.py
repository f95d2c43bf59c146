"""A paragraph's text, and the runs that hold it. Programs cut a sentence into runs wherever they please."""

import copy
import re
from collections.abc import Iterator

from lxml import etree

from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import (
    MC,
    REVISIONS,
    A,
    W,
    contents,
    enclosing,
    is_word,
    remove,
    shell,
    split_after,
    word_element,
)
from buddy.office.text.spans import LEVEL_DIGITS, WORD_CHARACTERS
from buddy.office.text.symbols import decode_symbols, is_symbol_font, split_by_font

PARAGRAPHS = (f"{W}p", f"{A}p")
NOTE_MARKS = (f"{W}footnoteReference", f"{W}endnoteReference")
_CHARACTERS = {f"{A}br": "\n", **{f"{W}{name}": character for name, character in WORD_CHARACTERS.items()}}
_NOT_TEXT = {
    *(f"{W}{name}" for name in ("pPr", "rPr", "del", "moveFrom", "drawing", "pict", "object", "rt", "sdtPr")),
    *(f"{A}pPr", f"{A}fld", f"{MC}AlternateContent"),
}
_NOT_ORIGINAL = _NOT_TEXT - {f"{W}del", f"{W}moveFrom"} | {f"{W}ins", f"{W}moveTo"}


def pieces(parent: Element, skipped: set[str] = _NOT_TEXT) -> Iterator[tuple[Element, str]]:
    """Yield the elements that hold text, each with the characters that a reading shows for it.

    Pictures, page breaks, note marks and deleted text are not among them, so an edit leaves those in place."""
    for child in parent:
        if child.tag in (f"{W}t", f"{W}delText", f"{A}t"):
            if child.text:
                yield child, _shown(child.text, parent[0])
        elif child.tag in _CHARACTERS:
            if child.get(f"{W}type") not in ("page", "column"):
                yield child, _CHARACTERS[child.tag]
        elif child.tag == f"{W}sym":  # such as a tick box
            yield (
                child,
                decode_symbols(chr(int(child.get(f"{W}char", "FFFD"), 16)), child.get(f"{W}font", "")),
            )
        elif child.tag not in skipped:
            yield from pieces(child, skipped)


def _shown(text: str, properties: Element) -> str:
    """Return a run's text with its symbols decoded, which keeps its length."""
    if properties.tag == f"{W}rPr" and (fonts := properties.find(f"{W}rFonts")) is not None:
        return decode_symbols(text, _font_name(fonts))
    if properties.tag == f"{A}rPr" and len(properties):
        font, symbol_font = (_font_name(properties.find(f"{A}{name}")) for name in ("latin", "sym"))
        return "".join(decode_symbols(*part) for part in split_by_font(text, font, symbol_font))
    return text


def _font_name(font: Element | None) -> str:
    return "" if font is None else font.get(f"{W}ascii") or font.get(f"{W}hAnsi") or font.get("typeface", "")


def text_of(paragraph: Element) -> str:
    return "".join(text for _, text in pieces(paragraph))


def original_text(parent: Element) -> str:
    """Return the text as it would be if its tracked changes were rejected."""
    return "".join(text for _, text in pieces(parent, _NOT_ORIGINAL))


def run_of(piece: Element) -> Element:
    return piece if piece.tag == f"{A}br" else piece.getparent()


def runs_between(paragraph: Element, start: int, end: int) -> list[Element]:
    """Return the runs that hold just these characters, once those at either end have been cut."""
    found, position = [], 0
    for piece, text in list(pieces(paragraph)):
        first, last = max(start - position, 0), min(end - position, len(text))
        position += len(text)
        if first >= last:
            continue
        run, stored = alone(piece), piece.text or text
        if first:
            run.addprevious(_with_text(run, piece, stored[:first]))
        if last < len(text):
            run.addnext(_with_text(run, piece, stored[last:]))
        if last - first < len(text):
            _set_text(piece, stored[first:last])
        found.append(run)
    return found


def alone(piece: Element) -> Element:
    """Give the piece a run of its own, and return that. Word may put text, tabs and pictures in one run."""
    if is_word(piece):
        if piece is not contents(piece.getparent())[0]:
            split_after(piece.getprevious())
        if piece.getnext() is not None:
            split_after(piece)
    return run_of(piece)


def _with_text(run: Element, piece: Element, text: str) -> Element:
    twin = shell(run)
    _set_text(etree.SubElement(twin, piece.tag), text)
    return twin


def _set_text(piece: Element, text: str) -> None:
    piece.text = text
    if is_word(piece):
        piece.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def look_of(paragraph: Element, run: Element | None = None) -> Element | None:
    """Return a copy of the run's properties, or in an empty paragraph those that typing there would get."""
    if run is not None:
        look = run.find("{*}rPr")
    else:
        look = paragraph.find(f"{W}pPr/{W}rPr" if is_word(paragraph) else f"{A}endParaRPr")
    if look is None:
        return None
    look = copy.deepcopy(look)
    look.tag = f"{W}rPr" if is_word(paragraph) else f"{A}rPr"
    remove(*look.iter(*REVISIONS))
    return look


def new_runs(paragraph: Element, text: str, look: Element | None) -> list[Element]:
    """Return runs with this text and these properties, but for a symbol font, in which it would show as others."""
    runs = []
    if look is not None:
        look = copy.deepcopy(look)
        remove(*(font for font in look.iterchildren(f"{W}rFonts", f"{A}latin") if is_symbol_font(_font_name(font))))
        if _is_script(look):  # or a raised digit would be raised twice
            text = text.translate(LEVEL_DIGITS)
    for part in filter(None, re.split(r"([\n\t])" if is_word(paragraph) else r"(\n)", text)):
        if is_word(paragraph):
            run, inside = word_element("r"), word_element({"\n": "br", "\t": "tab"}.get(part, "t"))
        elif part == "\n":
            run, inside = etree.Element(f"{A}br"), None
        else:
            run, inside = etree.Element(f"{A}r"), etree.Element(f"{A}t")
        run.extend(child for child in (copy.deepcopy(look), inside) if child is not None)
        if inside is not None and local_name(inside) == "t":
            _set_text(inside, part)
        runs.append(run)
    return runs


def _is_script(look: Element) -> bool:
    position = look.find(f"{W}vertAlign")
    return bool(look.get("baseline", "0") != "0" if position is None else position.get(f"{W}val") != "baseline")


def release_control(run: Element, text: str) -> None:
    """Make a content control keep new text. Word would take it for the prompt, or put the bound text back."""
    if (control := enclosing(run, "sdt")) is None:
        return
    if (prompt := control.find(f"{W}sdtPr/{W}showingPlcHdr")) is not None:
        remove(prompt, *control.iterfind(f"{W}sdtContent//{W}rStyle"))
    remove(*control.iterfind(f"{W}sdtPr/{{*}}dataBinding"))
    for setting in control.iterfind(f"{W}sdtPr/*"):
        etree.strip_attributes(setting, f"{W}fullDate", f"{W}lastValue")  # each holds the old answer once more
    for state in control.iterfind(f"{W}sdtPr/{{*}}checkbox/{{*}}checked") if text.strip() else ():
        state.set(state.tag.replace("}checked", "}val"), "0" if text.strip()[0] in "☐□" else "1")


def with_attachments(paragraph: Element, runs: list[Element], *, replaced: bool) -> list[Element]:
    """Return the runs and what goes with them: the codes of fields that they cover, an emptied paragraph's notes."""
    if not runs or next(paragraph.iter(f"{W}fldChar", *NOTE_MARKS), None) is None:
        return runs
    own = [run for run in paragraph.iter(f"{W}r") if enclosing(run, "p", "del", "moveFrom") is paragraph]
    going, starts = set(runs), []
    for number, run in enumerate(own):
        for mark in run.iterfind(f"{W}fldChar"):
            if (kind := mark.get(f"{W}fldCharType")) == "begin":
                starts.append(number)
            elif kind == "end" and starts:
                field = own[starts.pop() : number + 1]
                shown = {one for one in field if text_of(one)}
                if shown and shown <= going and not (replaced and runs[0] in shown):
                    going.update(field)
    if not replaced and all(run in going for run in own if text_of(run)):
        going.update(run for run in own if next(run.iterchildren(*NOTE_MARKS), None) is not None)
    return [run for run in own if run in going]
