"""Filling in a PDF's form."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import Field, StrictBool
from pypdf import PdfReader, PdfWriter
from pypdf.generic import ArrayObject, NameObject, TextStringObject

from buddy.office.errors import DocumentError
from buddy.office.ooxml.text.operations import Text
from buddy.office.operation import Example, Operation
from buddy.office.pdf import appearance
from buddy.office.pdf.create.fonts import NO_CHINESE_FONT, STANDARD_CHINESE, is_western
from buddy.office.pdf.create.lettering import Lettering
from buddy.office.pdf.document import Pdf
from buddy.office.pdf.objects import entry

Answer = bool | str | list[str]

_READ_ONLY, _MULTILINE, _PASSWORD, _PUSH_BUTTON = 1, 1 << 12, 1 << 13, 1 << 16
_EDITABLE, _MULTIPLE, _COMB = 1 << 18, 1 << 21, 1 << 24
_YES, _NO = ("true", "yes", "on", "1", "x", "是"), ("false", "no", "off", "0", "", "否")


def _lineage(node: Any) -> Iterator[Any]:
    for _ in range(50):
        yield node
        if not isinstance(node := entry(node, "/Parent"), dict):
            return


@dataclass
class FormField:
    node: Any
    widgets: list[Any] = field(default_factory=list)
    """Each place where it shows."""

    def get(self, key: str) -> Any:
        return next((node[key] for node in _lineage(self.node) if key in node), None)

    def has(self, flag: int) -> bool:
        return bool((self.get("/Ff") or 0) & flag)

    @property
    def answer(self) -> str:
        value = self.get("/V")
        if value and self.has(_PASSWORD):
            return "****"
        text = ", ".join(map(str, value)) if isinstance(value, list) else value if isinstance(value, str) else ""
        return " ".join((text.removeprefix("/") if self.get("/FT") == "/Btn" else text).split())


class Fill(Operation):
    """Fills in a form, by the field names that read_file shows: true or false for a tick box, and the option for a
    choice. The form's own sums are not worked out, so fill those too."""

    op = "fill"
    example: ClassVar[Example] = {"values": {"Name": "Ann", "Agreed": True}}
    values: dict[str, StrictBool | Text | list[Text]] = Field(min_length=1)


def fields(document: PdfReader | PdfWriter) -> dict[str, FormField]:
    """Return the form's fields by full name, such as "buyer.name"."""
    found: dict[str, FormField] = {}
    for page in document.pages:
        for widget in (note.get_object() for note in entry(page, "/Annots") or ()):
            if entry(widget, "/Subtype") == "/Widget" and (named := [one for one in _lineage(widget) if "/T" in one]):
                name = ".".join(str(node["/T"]) for node in reversed(named))
                found.setdefault(name, FormField(named[0])).widgets.append(widget)
    return found


def field_names(document: PdfReader | PdfWriter) -> set[str]:
    return set(fields(document))


def fill(pdf: Pdf, edit: Fill) -> str:
    """Set the answers and draw them. Return a note for the model, if one is needed."""
    writer, values = pdf.writer, edit.values
    form = entry(writer.root_object, "/AcroForm")
    if not form or not (known := fields(writer)):
        raise DocumentError("This PDF has no form fields that can be filled in. Its printed text cannot be changed.")
    form.pop("/XFA", None)  # Acrobat would show the answers in this second copy of the form
    written = {}
    for name, value in values.items():
        names = [name] if name in known else [full for full in known if full.endswith(f".{name}")]
        if len(names) != 1:
            listed = ", ".join(map(repr, (names or list(known))[:100]))
            raise DocumentError(f"{name!r} does not name one field. Choose from: {listed}.", "bad_arguments")
        chosen = known[names[0]]
        if chosen.has(_READ_ONLY) or chosen.has(_PUSH_BUTTON) or chosen.get("/FT") == "/Sig":
            raise DocumentError(f"{name!r} is read-only, a button or a signature. Leave it out.", "bad_arguments")
        if chosen.get("/FT") == "/Btn":
            _tick(name, chosen, str(value))
        else:
            _write(name, chosen, value)
            written[names[0]] = chosen
    answers = [answer for box in written.values() for answer in _appearances(form, box)]
    fonts = {character: font for answer in answers for character, font in answer.lettering.fonts.items()}
    if missing := [character for character, font in fonts.items() if font is None]:
        problem = f"No font on this computer has {' '.join(missing[:20])}, so the answer would not show."
        raise DocumentError(
            f"{problem} Write it in other characters, or ask the user to install a TrueType font for them."
        )
    appearance.draw(writer, answers)
    if is_drawn_by_viewer(form) and not is_western("".join(fonts)):  # it would use the form's own font
        stop_viewer_drawing(writer)
    return NO_CHINESE_FONT if STANDARD_CHINESE in fonts.values() else ""


def is_drawn_by_viewer(form: Any) -> bool:
    return bool(getattr(entry(form, "/NeedAppearances"), "value", False))


def stop_viewer_drawing(writer: PdfWriter) -> None:
    """Make viewers show the answers as they are stored, and draw those that were left for a viewer to draw."""
    form = entry(writer.root_object, "/AcroForm")
    form.pop("/NeedAppearances", None)
    boxes = [box for box in fields(writer).values() if any("/AP" not in widget for widget in box.widgets)]
    texts = (one for box in boxes if box.get("/FT") in ("/Tx", "/Ch") for one in _appearances(form, box))
    ticks = (
        appearance.Answer(
            widget, "X", Lettering("X"), default="", alignment=1, wraps=False, cells=0, state=widget["/AS"]
        )
        for box in boxes
        for widget in box.widgets
        if box.get("/FT") == "/Btn" and entry(widget, "/AS") not in (None, "/Off")
    )
    appearance.draw(writer, [one for one in (*texts, *ticks) if "/AP" not in one.widget])


def _tick(name: str, box: FormField, value: str) -> None:
    offers = [[state for state in entry(entry(widget, "/AP"), "/N") or () if state != "/Off"] for widget in box.widgets]
    states = {state[1:]: state for offer in offers for state in offer} or {"Yes": "/Yes"}
    if labels := box.get("/Opt"):
        states = {
            str(label.get_object()): offer[0] for label, offer in zip(labels, offers, strict=False) if offer
        } or states
    if value in states:
        state = states[value]
    elif value.lower() in _NO:
        state = "/Off"
    elif value.lower() in _YES and len(states) == 1:
        [state] = states.values()
    else:
        raise DocumentError(f"{name!r} takes false or one of: {', '.join(map(repr, states))}.", "bad_arguments")
    box.node[NameObject("/V")] = NameObject(state)
    for widget, offer in zip(box.widgets, offers, strict=True):
        widget[NameObject("/AS")] = NameObject(state if state in offer or not offer else "/Off")


def _write(name: str, box: FormField, value: Answer) -> None:
    if isinstance(value, bool) or (isinstance(value, list) and not box.has(_MULTIPLE)):
        raise DocumentError(f"{name!r} takes one text.", "bad_arguments")
    texts = value if isinstance(value, list) else [value]
    labels = _choices(box)
    codes = [next((code for code, label in labels.items() if label == text), text) for text in texts]
    if labels and not box.has(_EDITABLE) and any(code and code not in labels for code in codes):
        raise DocumentError(f"{name!r} takes one of: {', '.join(map(repr, labels.values()))}.", "bad_arguments")
    shown = ", ".join(labels.get(code, code) for code in codes)
    if (longest := box.get("/MaxLen")) and len(shown) > longest:
        raise DocumentError(f"{name!r} takes at most {longest} characters.", "bad_arguments")
    stored = [TextStringObject(code) for code in codes]
    box.node[NameObject("/V")] = ArrayObject(stored) if isinstance(value, list) else stored[0]
    for stale in ("/I", "/RV"):
        box.node.pop(stale, None)


def _choices(box: FormField) -> dict[str, str]:
    """Return the words that each choice shows, by the code that is stored for it."""
    options = [option.get_object() for option in box.get("/Opt") or ()]
    return {str(one[0]): str(one[-1]) for one in (one if isinstance(one, list) else [one] for one in options)}


def _appearances(form: Any, box: FormField) -> Iterator[appearance.Answer]:
    value, labels = box.get("/V"), _choices(box)
    codes = [code for code in (value if isinstance(value, list) else [value]) if isinstance(code, str)]
    shown = ", ".join(labels.get(code, code) for code in codes).replace("\r\n", "\n").replace("\r", "\n")
    shown = "*" * len(shown) if box.has(_PASSWORD) else shown
    for widget in box.widgets:
        yield appearance.Answer(
            widget,
            shown,
            Lettering(shown),
            default=str(entry(widget, "/DA") or box.get("/DA") or entry(form, "/DA") or ""),
            alignment=entry(widget, "/Q") or box.get("/Q") or 0,
            wraps=box.has(_MULTILINE),
            cells=(box.get("/MaxLen") or 0) if box.has(_COMB) else 0,
        )
