"""Filling a template's {{keys}}. A value is only ever text: a key inside it is not filled in turn."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.addresses import ADDRESS, addresses_in, with_value
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.finding import Match, search
from buddy.office.ooxml.text.labels import Label
from buddy.office.ooxml.text.leftovers import TRACKED_DELETION, Leftovers
from buddy.office.ooxml.text.markup import enclosing, is_word
from buddy.office.ooxml.text.operations import Trackable, as_text, clean
from buddy.office.ooxml.text.paragraphs import END
from buddy.office.ooxml.text.records import records_in
from buddy.office.ooxml.text.replacing import Change, can_track, carry_out, place_of
from buddy.office.ooxml.text.table_cells import copy_row, remove_row
from buddy.office.operation import Example

_KEY = re.compile(r"\{\{[^{}\n]+\}\}")


class Fill(Trackable):
    """Replaces each {{name}}, in link addresses too, and repeats the rows that have {{items.what}} for each item.
    Format numbers and dates as text yourself."""

    op = "fill"
    example: ClassVar[Example] = {"values": {"name": "Ann", "items": [{"what": "Tea", "price": "3.50"}]}}
    values: dict[str, Any] = Field(min_length=1)


def fill(document: Document, edit: Fill) -> str:
    values = _flattened(edit.values)
    tracker = document.tracker(edit) if edit.track else None
    matches, labels = _places(document)
    keys = [(match.paragraph, _bare(match.text)) for match in matches]
    keys += [(label.element, _bare(key)) for label in labels for key in _KEY.findall(label.text)]
    found = {key for _, key in keys}
    unused = [name for name in map(_bare, edit.values) if not any(f"{key}.".startswith(f"{name}.") for key in found)]
    if len(unused) == len(edit.values):
        problem = f"None of these keys is in the document. It has: {_listed(sorted(found)) or 'no {{key}}'}."
        raise DocumentError(f"{problem} {unfilled(Leftovers(document))}".strip())
    if records := _repeat_rows(document, keys, values):
        document.settle()
        matches, labels = _places(document)
    left, untracked = [], []

    def text_for(element: Element, key: str) -> str | None:
        known = next((records[row] for row in element.iterancestors() if row in records), {})
        if (text := known.get(key, values.get(key))) is None:
            left.append(key)
        return "\n".join(map(_text, text)) if isinstance(text, list) else text

    for label in labels:
        text = label.text
        for key in reversed(list(_KEY.finditer(text))):
            if (value := text_for(label.element, _bare(key[0]))) is not None:
                before, after = text[: key.start()], text[key.end() :]
                text = with_value(before, value, after) if label.place == ADDRESS else before + value + after
                untracked.append(label.place)
        document.relabel(label, text)
    for match in reversed(matches):
        if (value := text_for(match.paragraph, _bare(match.text))) is not None:
            value = value if is_word(match.paragraph) else value.replace("\n", END)
            carry_out(document, match, Change(match.start, match.end, value), tracker if can_track(match) else None)
            untracked += [] if can_track(match) else [place_of(match)]
    lists = {"Not given, so still in the document": left[::-1], "Given, but not in the document": unused}
    notes = [f"{note}: {_listed(names)}." for note, names in lists.items() if names]
    if tracker and untracked:
        notes.append(f"Filled without tracking, which Word lacks there: {', '.join(dict.fromkeys(untracked))}.")
    return " ".join(notes)


def unfilled(leftovers: Leftovers) -> str:
    """Return a note on the keys that stand where they cannot be filled."""
    keys = {place: _KEY.findall(text) for place, text in leftovers.texts.items() if place != TRACKED_DELETION}
    places = [f"{_listed(list(map(_bare, found)))} in {place}" for place, found in keys.items() if found]
    return f"These cannot be filled: {'; '.join(places)}. Tell the user." if places else ""


def _places(document: Document) -> tuple[list[Match], list[Label]]:
    """Return the keys in paragraphs, and the labels and addresses that hold any."""
    stories = [*document.stories(), *document.side_stories()]
    addresses = (address for story in stories for address in addresses_in(document.package, story))
    labels = [label for label in (*document.labels(stories), *addresses) if _KEY.search(label.text)]
    return search(document, stories, _KEY, ["{{"]), labels


def _bare(key: str) -> str:
    return key.removeprefix("{{").removesuffix("}}").strip()


def _listed(keys: list[str]) -> str:
    return ", ".join(f"{{{{{key}}}}}" for key in dict.fromkeys(keys))


def _text(value: object) -> str:
    return "" if value is None else clean(str(as_text(value)))


def _flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return the texts and lists by keys such as "user.name"."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        key = prefix + _bare(name)
        if isinstance(value, dict) and value.keys() == {"date"}:  # as a workbook's date is written
            flat[key] = _text(value["date"])
        if isinstance(value, dict):
            flat |= _flattened(value, f"{key}.")
        else:
            flat[key] = value if isinstance(value, list) else _text(value)
    return flat


def _repeat_rows(
    document: Document, keys: list[tuple[Element, str]], values: dict[str, Any]
) -> dict[Element, dict[str, Any]]:
    """Copy the rows that have {{list.field}} once for each item of that list, and return the copies' own values."""
    listed = []
    for element, key in keys:
        name = key.rpartition(".")[0]
        if isinstance(items := values.get(name), list):
            if enclosing(element, "tr") is None or not all(isinstance(one, dict) for one in items[:1]):
                raise DocumentError(f"{_listed([key])} must be in a table's row, and {name} must be a list of objects.")
            listed.append((element, key))
    copies = {}
    for name, rows in records_in(listed):
        document.touch(enclosing(rows[0], "tbl"))
        for item in values[name]:
            if not isinstance(item, dict):
                raise DocumentError(f"{name} must be a list of objects.")
            own = _flattened(item, f"{name}.")
            for row in rows:
                rows[0].addprevious(twin := copy_row(row))
                copies[twin] = own
        for row in rows:
            remove_row(row)
        copies[rows[0]] = {}  # so that an empty list counts as a change
    return copies
