"""Filling in a form by its labels."""

import re
from collections.abc import Iterator
from typing import Annotated, ClassVar

from pydantic import Field, StrictBool

from buddy.office.docx.document import WordFile
from buddy.office.docx.forms import answers
from buddy.office.docx.forms.labels import Form, label_pattern
from buddy.office.docx.forms.slots import Slot
from buddy.office.errors import DocumentError
from buddy.office.ooxml.text.operations import Searching, Text, Trackable, Words
from buddy.office.ooxml.text.runs import text_of
from buddy.office.ooxml.text.targets import with_copies
from buddy.office.operation import Example
from buddy.office.text.symbols import checkbox
from buddy.text.i18n import tr

Answer = Annotated[StrictBool | Text, Field(union_mode="left_to_right")]
_Entry = tuple[str, Slot, bool | str]
"""A label, one of its slots, and what goes there."""


class FillForm(Trackable):
    """Writes each value at its label: on a blank, in the empty cell beside or under it, or in a control or a form
    field. Text picks one of a label's boxes or choices, and true or false sets the box of that name. A list fills a
    label that occurs several times, a column, or ticks several boxes; null skips one. Write dates as 2026-03-01."""

    op = "fill_form"
    example: ClassVar[Example] = {"values": {"Name": "Ann Lee", "Sex": "Female", "I agree": True}}
    values: dict[Words, Answer | list[Answer | None]] = Field(min_length=1)


class Tick(Searching, Trackable):
    """Ticks the box that has this label, before or after it."""

    op = "tick"
    example: ClassVar[Example] = {"on": "I agree"}
    on: Words
    checked: bool = Field(True, description="false clears it")


def tick(document: WordFile, edit: Tick) -> str:
    form = Form(document)
    boxes = form.boxes(edit.on)
    if not boxes or (edit.occurrence or 0) > len(boxes) or (len(boxes) > 1 and not edit.occurrence):
        advice = "Give its number as occurrence" if boxes else "Give the words beside one box"
        raise DocumentError(
            f"{len(boxes) or 'No'} boxes have the label {edit.on!r}. {advice}.{_lines(boxes)}", "not_found"
        )
    return _enter(document, form, [(edit.on, boxes[(edit.occurrence or 1) - 1], edit.checked)], edit)


def fill_form(document: WordFile, edit: FillForm) -> str:
    form, entries, problems = Form(document), list[_Entry](), []
    for label, given in edit.values.items():  # all are found first, so that no answer is taken for a label
        try:
            entries += [(label, slot, answer) for slot, answer in _plan(form, label, given)]
        except DocumentError as error:
            problems.append(f"{label!r}: {error}")
    if problems:
        labels = ", ".join(dict.fromkeys(form.open_labels()))[:1500]
        raise DocumentError(
            "\n".join([*problems, f"The labels with an empty place are: {labels or 'none'}."]), "not_found"
        )
    note = _enter(document, form, entries, edit)
    left = ", ".join(dict.fromkeys(Form(document).open_labels()))[:1500]
    return " ".join(filter(None, [f"Filled {len(edit.values)} labels.", left and f"Still empty: {left}.", note]))


def _plan(form: Form, label: str, given: bool | str | list[bool | str | None]) -> Iterator[tuple[Slot, bool | str]]:
    values: list[bool | str | None] = given if isinstance(given, list) else [given]
    if all(isinstance(one, bool | None) for one in values):
        places = [[box] for box in form.boxes(label)]
    else:
        places = form.answers(label)
    if not places:
        raise DocumentError(
            "no blank, box or empty cell has this label. Change written text with replace or set_cells."
        )
    if len(places) > 1:
        if len(values) != len(places):
            lines = _lines([slots[0] for slots in places])
            raise DocumentError(f"it occurs {len(places)} times. Give a list of as many, with null to skip one.{lines}")
        for slots, answer in zip(places, values, strict=True):
            yield from () if answer is None else _spread(form, slots, [answer])
    else:
        yield from _spread(form, places[0], values)


def _spread(form: Form, slots: list[Slot], values: list[bool | str | None]) -> Iterator[tuple[Slot, bool | str]]:
    """Share out the values over the slots of one place."""
    if slots[0].is_box and any(isinstance(one, str) for one in values):
        chosen = [_option(form, slots, one) for one in values if isinstance(one, str)]
        yield from ((box, box in chosen) for box in slots if box.is_box and (box in chosen or box.is_ticked))
        return
    units = [text_of(slot.paragraph)[slot.end :].lstrip()[:1] for slot in slots[:3]]
    if len(values) == 1 and units == list("年月日") and (date := answers.date_in(str(values[0]))):
        values = [str(date.year), str(date.month), str(date.day)]
    elif (
        len(values) == 1
        and units[:2] == list("年月")
        and (month := re.fullmatch(r"(\d{4})\D(\d\d?)月?", str(values[0])))
    ):
        values = [month[1], month[2].lstrip("0")]
    if len(values) > len(slots):
        raise DocumentError(f"it has room for {len(slots)} of the {len(values)} values. insert_rows adds rows.")
    for slot, answer in zip(slots, values, strict=False):
        if isinstance(answer, bool) and not slot.is_box:
            raise DocumentError("it has no box. Give a text.")
        yield from () if answer is None else [(slot, answer)]


def _option(form: Form, boxes: list[Slot], name: str) -> Slot:
    captions = {box: form.caption(box).strip() for box in boxes if box.is_box}
    for pattern in (rf"\W*{label_pattern(name)}\W*$", rf"\W*{label_pattern(name)}"):
        if len(found := [box for box, caption in captions.items() if re.match(pattern, caption)]) == 1:
            return found[0]
    raise DocumentError(f"{name!r} is not one of its boxes: {', '.join(captions.values())}.")


def _lines(slots: list[Slot]) -> str:
    shown = (text_of(slot.paragraph)[max(slot.start - 30, 0) : slot.end + 30].strip() for slot in slots[:8])
    return "".join(f"\n{number}. {line or '(an empty cell)'}" for number, line in enumerate(shown, 1))


def _enter(document: WordFile, form: Form, entries: list[_Entry], edit: Trackable) -> str:
    """Write the answers, and return a note on those that could not be tracked."""
    tracker, taken, jobs = document.tracker(edit), dict[Slot, _Entry](), []
    for entry in entries:
        label, slot, answer = entry
        if (other := taken.setdefault(slot, entry))[2] != answer:
            raise DocumentError(
                f"{other[0]!r} and {label!r} lead to the same place. Give one of them.", "bad_arguments"
            )
    for label, slot, answer in taken.values():
        jobs += [(label, twin, answer) for twin in _with_copies(form, slot)]
        if slot.field and slot.field.kind != "FORMTEXT":  # the text does not show these, so the preview must
            name = form.caption(slot).strip() if slot.is_box else label
            document.brought.append(
                (tr("Form control"), f"{name or label} → {checkbox(answer) if isinstance(answer, bool) else answer}")
            )
    for label, slot, answer in sorted(jobs, key=lambda job: -job[1].start):  # from the end, so that positions hold
        try:
            answers.tick(slot, answer, tracker) if isinstance(answer, bool) else answers.write(slot, answer, tracker)
        except DocumentError as error:
            raise DocumentError(f"{label!r}: {error}", error.kind) from None
        document.touch(slot.paragraph.getparent() if slot.control is not None else slot.paragraph)
    is_untracked = any(slot.field and slot.field.kind != "FORMTEXT" for slot in taken)
    return "Word does not track its older boxes and drop-downs. Tell the user." if tracker and is_untracked else ""


def _with_copies(form: Form, slot: Slot) -> Iterator[Slot]:
    """Yield a slot, and its twin in the second copy that Word keeps of a text box."""
    yield slot
    own = form.slots(slot.paragraph)
    for twin in with_copies(slot.paragraph)[1:]:
        yield from form.slots(twin)[own.index(slot) :][:1] if slot in own else [slot._replace(paragraph=twin)]
