"""The places in a paragraph that take an answer: blanks, tick boxes, content controls and legacy form fields."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from buddy.office.docx.fields import Field, fields_in, is_deleted
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import OFF, W, enclosing, value
from buddy.office.ooxml.text.runs import pieces, text_of

EMPTY_BOXES, TICKED_BOXES = "☐□❑❒◻▢", "☑☒✅"
_TYPED = re.compile(
    rf"(?P<box>[{EMPTY_BOXES}{TICKED_BOXES}])|_{{2,}}|＿+|\.{{6,}}|…{{3,}}"
    r"|(?:(?<=[\s:：])|^)\s{2,}(?=年\s+月)|(?<=年)\s{2,}(?=月)|(?<=月)\s{2,}(?=日)|(?<=[（(])\s{2,}(?=[)）])"
)
_ANSWERS = {"text", "date", "dropDownList", "comboBox", "showingPlcHdr"}


class Slot(NamedTuple):
    kind: Literal["blank", "answered", "space", "box", "control", "field"]
    """"answered" is a blank with text on it, and "space" is an empty cell or the room after a colon."""
    paragraph: Element
    start: int
    end: int
    control: Element | None = None
    field: Field | None = None

    @property
    def is_box(self) -> bool:
        return self.kind == "box"

    @property
    def is_ticked(self) -> bool:
        if self.field:
            states = (self.field.start.find(f".//{W}checkBox/{W}{name}") for name in ("checked", "default"))
            return next((state.get(f"{W}val") not in OFF for state in states if state is not None), False)
        return self.text not in EMPTY_BOXES

    @property
    def text(self) -> str:
        return text_of(self.paragraph)[self.start : self.end]

    @property
    def names(self) -> list[str]:
        """What the form's author called it, and the prompt that it shows."""
        if self.control is not None:
            prompt = self.text if self.control.find(f"{W}sdtPr/{W}showingPlcHdr") is not None else None
            return [
                name for name in (value(self.control, "sdtPr/alias"), value(self.control, "sdtPr/tag"), prompt) if name
            ]
        return [name] if self.field and (name := value(self.field.start, "fldChar/ffData/name")) else []

    @property
    def is_open(self) -> bool:
        """Tell whether it plainly waits for a text."""
        if self.kind == "control" and self.control is not None:
            return self.control.find(f"{W}sdtPr/{W}showingPlcHdr") is not None or not self.text.strip()
        if self.kind == "field" and self.field:
            return self.field.kind == "FORMTEXT" and not self.text.strip()
        return self.kind in ("blank", "space")


def slots_in(paragraph: Element) -> list[Slot]:
    """Return a paragraph's slots in order."""
    text, spans = text_of(paragraph), _spans(paragraph)
    found = [*_controls(paragraph, spans), *_fields(paragraph, spans)]
    for slot in (*_underlined(paragraph, text), *_typed(paragraph, text)):
        if not any(slot.start < other.end and other.start < slot.end for other in found):
            found.append(slot)
    return sorted(found, key=lambda slot: (slot.start, slot.end))


def _spans(paragraph: Element) -> dict[Element, tuple[int, int]]:
    """Return where each run's text starts and ends in the paragraph's. One without text has a place too."""
    lengths = {piece: len(text) for piece, text in pieces(paragraph)}
    spans, position = {}, 0
    for run in paragraph.iter(f"{W}r"):
        spans[run] = position, (position := position + sum(lengths.get(piece, 0) for piece in run))
    return spans


def _controls(paragraph: Element, spans: dict[Element, tuple[int, int]]) -> Iterator[Slot]:
    around = [one for one in paragraph.iterancestors(f"{W}sdt") if next(one.iter(f"{W}p")) is paragraph]
    for control in (*around, *(one for one in paragraph.iter(f"{W}sdt") if enclosing(one, "p") is paragraph)):
        kinds = {local_name(one) for one in control.iterfind(f"{W}sdtPr/*")}
        holds_more = control.find(f".//{W}sdt") is not None or control.find(f".//{W}tbl") is not None
        is_plain = not kinds & {"docPartObj", "picture", "citation", "group"} and len(control.findall(f".//{W}p")) < 2
        if holds_more or is_deleted(control) or not (is_plain or kinds & _ANSWERS) or "picture" in kinds:
            continue
        runs = [spans[run] for run in control.iter(f"{W}r") if run in spans]
        if not runs:
            earlier = [
                spans[run][1]
                for one in control.itersiblings(preceding=True)
                for run in one.iter(f"{W}r")
                if run in spans
            ]
            runs = [(max(earlier, default=0),) * 2]
        yield Slot("box" if "checkbox" in kinds else "control", paragraph, runs[0][0], runs[-1][1], control)


def _fields(paragraph: Element, spans: dict[Element, tuple[int, int]]) -> Iterator[Slot]:
    for field in fields_in([paragraph]):
        is_own = enclosing(field.start, "p") is paragraph and field.end is not None and not is_deleted(field.start)
        if is_own and field.kind in ("FORMTEXT", "FORMCHECKBOX", "FORMDROPDOWN") and field.start in spans:
            start, end = spans[field.start][0], spans[field.end][1]
            yield Slot("box" if field.kind == "FORMCHECKBOX" else "field", paragraph, start, end, field=field)


def _underlined(paragraph: Element, text: str) -> Iterator[Slot]:
    """Yield the underlined stretches that have room to write on."""
    marks = (
        ("u" if value(piece.getparent(), "rPr/u") not in (None, "none") else " ") * len(shown)
        for piece, shown in pieces(paragraph)
    )
    for found in re.finditer("u+", "".join(marks)):
        start, end = found.span()
        if not (held := text[start:end]).strip(" \t\xa0\u3000\u2002_＿"):
            if len(held) > 1 or held in "\t\u3000":
                yield Slot("blank", paragraph, start, end)
        elif start and held[0].isspace() and held[-1].isspace() and not _TYPED.search(held.strip()):
            yield Slot("answered", paragraph, start, end)
        else:  # the label is underlined too
            room = re.finditer(r"[ \xa0\u2002]{3,}|\u3000{2,}", held)
            yield from (Slot("blank", paragraph, start + one.start(), start + one.end()) for one in room)


def _typed(paragraph: Element, text: str) -> Iterator[Slot]:
    yield from (Slot("box" if found["box"] else "blank", paragraph, *found.span()) for found in _TYPED.finditer(text))
    if "□" in text:  # beside empty ones, a black square is a ticked box and no bullet
        yield from (Slot("box", paragraph, *found.span()) for found in re.finditer("■", text))
