"""Writing an answer into a slot of a form, as a person would who typed or clicked there."""

import datetime
import re

from buddy.office.docx.fields import Field, run_with
from buddy.office.docx.forms.slots import Slot
from buddy.office.docx.placing import overwrite_with
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import W, attribute, remove, value, word_element
from buddy.office.ooxml.text.paragraphs import overwrite, rewrite
from buddy.office.ooxml.text.runs import look_of, new_runs, runs_between, text_of
from buddy.office.ooxml.text.schema import ensure
from buddy.office.ooxml.text.tracking import Tracker
from buddy.text.plain import text_width

_SYMBOLS = {"wingdings": ("F0A8", "F0FE"), "wingdings 2": ("00A3", "0052")}
"""An empty box and a ticked one, in each font."""
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905


def date_in(text: str) -> datetime.date | None:
    """Return the date in a text such as 2026-03-01 or 2026年3月1日."""
    try:
        found = re.fullmatch(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", text.strip())
        return datetime.date(*map(int, found.groups())) if found else None
    except ValueError:
        return None


def write(slot: Slot, text: str, tracker: Tracker | None) -> None:
    if slot.control is not None:
        _write_control(slot, slot.control, text, tracker)
    elif slot.field:
        _write_field(slot.field, text, tracker)
    elif slot.kind == "space":
        is_after_colon = text_of(slot.paragraph)[: slot.start].endswith(":")
        overwrite(slot.paragraph, slot.start, slot.end, " " * is_after_colon + text, tracker)
    else:
        _write_on_line(slot, text, tracker)


def _write_on_line(slot: Slot, text: str, tracker: Tracker | None) -> None:
    """Put a text on a blank, and keep the line as long as it was."""
    blank, first = slot.text, runs_between(slot.paragraph, slot.start, slot.end)[0]
    look = look_of(slot.paragraph, first)
    if blank.strip() or value(first, "rPr/u") not in (None, "none"):
        look = word_element("rPr") if look is None else look
        ensure(look, "u", val=value(look, "u") if value(look, "u") not in (None, "none") else "single")
        room = max(text_width(blank) - text_width(text) - 1, 1)
        text = f" {text}" + ("\t" * blank.count("\t") or " " * room)
    overwrite_with(slot.paragraph, slot.start, slot.end, lambda _: new_runs(slot.paragraph, text, look), tracker)


def _write_control(slot: Slot, control: Element, text: str, tracker: Tracker | None) -> None:
    settings, kept = control.find(f"{W}sdtPr"), {}
    for menu in settings.iterchildren(f"{W}dropDownList", f"{W}comboBox"):
        items = {one.get(f"{W}displayText") or one.get(f"{W}value"): one.get(f"{W}value", "") for one in menu}
        if menu.tag == f"{W}dropDownList" or text in items:
            text = _choice(next((shown for shown, stored in items.items() if stored == text), text), list(items))
            kept[menu, "lastValue"] = items[text]
    for calendar in settings.iterchildren(f"{W}date"):
        if date := date_in(text):
            text, kept[calendar, "fullDate"] = _formatted(date, calendar) or text, f"{date}T00:00:00Z"
    if paragraphs := list(control.iter(f"{W}p")):
        rewrite(paragraphs, text, tracker)
    elif slot.start < slot.end:
        overwrite(slot.paragraph, slot.start, slot.end, text, tracker)
    else:
        remove(settings.find(f"{W}showingPlcHdr"), *settings.iterfind("{*}dataBinding"))
        for run in new_runs(slot.paragraph, text, settings.find(f"{W}rPr")):
            ensure(control, "sdtContent").append(run)
            if tracker:
                tracker.run(run, "ins")
    for (setting, name), stored in kept.items():
        setting.set(f"{W}{name}", stored)


def _formatted(date: datetime.date, calendar: Element) -> str:
    """Return a date as a date control writes it, or nothing for a format that we do not know."""
    month, day = _MONTHS[date.month - 1], _DAYS[date.weekday()]
    parts = {
        "yyyy": date.year,
        "yy": f"{date:%y}",
        "MM": f"{date:%m}",
        "M": date.month,
        "dd": f"{date:%d}",
        "d": date.day,
    }
    if (value(calendar, "lid") or "en").startswith("en"):
        parts |= {"MMMM": month, "MMM": month[:3], "dddd": day, "ddd": day[:3]}
    pieces = re.findall(r"'[^']*'|[A-Za-z]+|.", value(calendar, "dateFormat") or "")
    if any(piece.isascii() and piece.isalpha() and piece not in parts for piece in pieces):
        return ""
    return "".join(str(parts.get(piece, piece.strip("'"))) for piece in pieces)


def _choice(text: str, choices: list[str]) -> str:
    if (found := next((one for one in choices if one.strip().casefold() == text.strip().casefold()), None)) is None:
        raise DocumentError(f"{text!r} is none of its choices: {', '.join(choices)}.", "bad_arguments")
    return found


def _write_field(field: Field, text: str, tracker: Tracker | None) -> None:
    if (menu := field.start.find(f".//{W}ddList")) is None:
        if 0 < (limit := int(value(field.start, "fldChar/ffData/textInput/maxLength") or 0)) < len(text):
            raise DocumentError(f"It takes at most {limit} characters.", "bad_arguments")
        field.show(text, tracker)
        return
    choices = [entry.get(f"{W}val", "") for entry in menu.iterfind(f"{W}listEntry")]
    remove(menu.find(f"{W}result"))
    menu.insert(0, word_element("result", val=choices.index(text := _choice(text, choices))))
    if field.text:
        field.show(text, None)


def tick(slot: Slot, checked: bool, tracker: Tracker | None) -> None:
    if slot.field:
        box = ensure(slot.field.start, "fldChar/ffData/checkBox")
        ensure(box, "checked", val=checked)
        return
    if slot.control is not None:
        box = slot.control.find(f"{W}sdtPr/{{*}}checkbox")
        state = box.find("{*}checkedState" if checked else "{*}uncheckedState")
        code, font = ("", "") if state is None else (attribute(state, "val"), attribute(state, "font"))
        character = chr(int(code, 16)) if code else "☒" if checked else "☐"
    else:
        if slot.is_ticked == checked:
            return
        run = runs_between(slot.paragraph, slot.start, slot.end)[0]
        fonts = (one.get(f"{W}font") or one.get(f"{W}ascii") for one in run.iter(f"{W}sym", f"{W}rFonts"))
        font = next((one for one in fonts if one and one.lower() in _SYMBOLS), "")
        code = _SYMBOLS[font.lower()][checked] if font else ""
        character = "☑" if checked else "☐" if "☐" in text_of(slot.paragraph) else "□"
    if font.lower() in _SYMBOLS:
        symbol = word_element("sym", font=font, char=f"{int(code, 16):04X}")
        overwrite_with(slot.paragraph, slot.start, slot.end, lambda look: [run_with(symbol, look)], tracker)
    elif slot.text != character:
        overwrite(slot.paragraph, slot.start, slot.end, character, tracker)
    if slot.control is not None:
        _set_state(box, checked)


def _set_state(box: Element, checked: bool) -> None:
    space = box.tag.removesuffix("checkbox")
    remove(box.find(f"{space}checked"))
    box.insert(0, box.makeelement(f"{space}checked", {f"{space}val": str(int(checked))}))
