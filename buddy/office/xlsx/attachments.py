"""Moves what is tied to cells along with them: rules, merges, links, comments, pictures and controls."""

import contextlib
import re
from collections.abc import Callable, Iterator

from buddy.office.ooxml.package import Element, discard, local_name
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.geometry import cells_under
from buddy.office.xlsx.moves import Deletion, Move
from buddy.office.xlsx.references import Area, Place, area_list, stacked
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook

_RULES = ("{*}conditionalFormatting", "{*}dataValidation", "{*}ignoredError", "{*}protectedRange")
_SINGLES = {"mergeCell": "ref", "hyperlink": "ref", "cellWatch": "r", "inputCells": "r"}
_SHAPE = re.compile(r"<(\w+):shape\b.*?</\1:shape>", re.DOTALL)
_NOTE_CELL = re.compile(r"(<\w+:Row>)\s*(\d+)(\s*</\w+:Row>\s*<\w+:Column>)\s*(\d+)")
_SHAPE_BOX = re.compile(r"(<\w+:Anchor>)([\d\s,]+)")


def rules_of(sheet: Sheet) -> list[Element]:
    return list(sheet.root.iter(*_RULES))


def areas_of(rule: Element) -> list[Area]:
    """Newer kinds of rule list their cells in a child."""
    return area_list(rule.get("sqref") or rule.findtext("{*}sqref") or "")


def set_areas(rule: Element, areas: list[Area]) -> None:
    text = " ".join(map(str, areas))
    if not areas:
        discard(rule)
    elif "sqref" in rule.attrib:
        rule.set("sqref", text)
    else:
        rule.find("{*}sqref").text = text


def first_cell(areas: list[Area]) -> Place:
    """Return the cell that a rule's formulas are written for."""
    return min(area.top for area in areas), min(area.left for area in areas)


def rebase(rule: Element, old: Place, new: Place) -> None:
    for element in rule.iter("{*}formula", "{*}formula1", "{*}formula2", "{*}f"):
        if element.text and old != new:
            element.text = tokenizer.copied(element.text, new[0] - old[0], new[1] - old[1])


def clear_rules(sheet: Sheet, area: Area, kind: str) -> None:
    """Take the area out of each conditionalFormatting or dataValidation."""
    for rule in list(sheet.root.iter(f"{{*}}{kind}")):
        areas = areas_of(rule)
        if (rest := [piece for other in areas for piece in other.without(area)]) != areas:
            if rest:
                rebase(rule, first_cell(areas), first_cell(rest))
            set_areas(rule, rest)


def clear_remarks(book: Workbook, sheet: Sheet, area: Area, *, links: bool = True) -> None:
    """Remove the links, notes and comments of the area's cells."""
    package = book.package
    for root in [*[sheet.root] * links, *map(package.xml, package.related(sheet.part, "comments", "threadedComment"))]:
        for remark in list(root.iter("{*}hyperlink", "{*}comment", "{*}threadedComment")):
            if area.covers(Area.parse(remark.get("ref"))):
                discard(remark)
                sheet.modified = True

    def unless_cleared(shape: str) -> str:
        note = _NOTE_CELL.search(shape)
        return "" if note and area.holds(int(note[2]) + 1, int(note[4]) + 1) else shape

    _change_old_shapes(book, sheet, unless_cleared)


@contextlib.contextmanager
def moving(book: Workbook, sheet: Sheet, move: Move) -> Iterator[None]:
    """References are rewritten inside this block, while each rule's formula stands for a cell that will remain."""
    rules = []
    for rule in rules_of(sheet):
        old = areas_of(rule)
        if new := [piece for area in old for piece in move.pieces(area)]:
            anchor, moved_anchor = move.anchor(old)
            rebase(rule, first_cell(old), anchor)
            rules.append((rule, moved_anchor, None if new == old else stacked(new), first_cell(new)))
        elif old:
            discard(rule)
    for sparkline in list(sheet.root.iter("{*}sparkline")):
        if moved := move.area(areas_of(sparkline)[0]):
            set_areas(sparkline, [moved])
        else:
            _discard_sparkline(sparkline)
    for element in list(sheet.root.iter(*(f"{{*}}{name}" for name in _SINGLES))):
        _move_attribute(element, _SINGLES[local_name(element)], move)
    sheet.reindex()
    yield
    for rule, anchor, areas, first in rules:
        rebase(rule, anchor, first)
        if areas:
            set_areas(rule, areas)
    package = book.package
    for part in package.related(sheet.part, "comments", "threadedComment"):
        for comment in list(package.xml(part).iter("{*}comment", "{*}threadedComment")):
            _move_attribute(comment, "ref", move)
    for root in [sheet.root, *map(package.xml, package.related(sheet.part, "drawing"))]:
        for start in root.iter("{*}from"):
            _move_anchor(start, move)
    _change_old_shapes(book, sheet, lambda shape: _moved_shape(shape, move))


def _change_old_shapes(book: Workbook, sheet: Sheet, change: Callable[[str], str]) -> None:
    for part in book.package.related(sheet.part, "vmlDrawing"):
        text = _SHAPE.sub(lambda shape: change(shape[0]), book.package.parts[part].decode(errors="surrogateescape"))
        book.package.parts[part] = text.encode(errors="surrogateescape")


def delete_pictures(book: Workbook, sheet: Sheet, deletion: Deletion) -> None:
    """Remove the pictures and shapes that lie wholly on lines which are about to go, such as a person's photo."""
    for part in book.package.related(sheet.part, "drawing"):
        for anchor in [start.getparent() for start in book.package.xml(part).iterfind("*/{*}from")]:
            floats = anchor.get("editAs") == "absolute" or anchor.find(".//{*}graphicFrame") is not None
            if not floats and not deletion.span(*deletion.along(cells_under(sheet, anchor))):
                anchor.getparent().remove(anchor)


def _discard_sparkline(sparkline: Element) -> None:
    group = sparkline.getparent()
    discard(sparkline if len(group) > 1 else group.getparent())


def _move_attribute(element: Element, name: str, move: Move) -> None:
    old = Area.parse(element.get(name))
    new = move.area(old)
    if not new or (new.size == 1 and local_name(element) == "mergeCell"):
        discard(element)
    elif new != old:
        element.set(name, str(new))


def _move_anchor(start: Element, move: Move) -> None:
    anchor = start.getparent()
    ends = [start, *anchor.findall("{*}to")]
    sides = [end.find(f"{{*}}{name}") for end in (ends[0], ends[-1]) for name in ("row", "col")]
    if anchor.get("editAs") != "absolute" and all(side is not None for side in sides):
        stretches = anchor.get("editAs") != "oneCell" and (
            local_name(anchor) != "anchor" or "sizeWithCells" in anchor.attrib
        )
        box = move.box(Area(*(int(side.text) + 1 for side in sides)), stretches)  # drawings count from 0
        for side, number in zip(sides, box, strict=True):
            side.text = str(number - 1)


def _moved_shape(shape: str, move: Move) -> str:
    """Move a comment's box or a button. It is edited as text, since VML is often not well-formed."""
    found = _SHAPE_BOX.search(shape)
    numbers = [int(number) for number in found[2].split(",")] if found else [0] * 8
    old = Area(numbers[2] + 1, numbers[0] + 1, numbers[6] + 1, numbers[4] + 1)
    if note := _NOTE_CELL.search(shape):
        cell = Area.of(int(note[2]) + 1, int(note[4]) + 1)
        if not (moved := move.area(cell)):
            return ""
        shape = shape.replace(note[0], f"{note[1]}{moved.top - 1}{note[3]}{moved.left - 1}")
        new = old.moved(moved.top - cell.top, moved.left - cell.left)
    else:
        new = move.box(old, False)
    if found and new != old:
        numbers[2], numbers[0], numbers[6], numbers[4] = (max(side - 1, 0) for side in new)
        shape = shape.replace(found[0], found[1] + ", ".join(map(str, numbers)))
    return shape
