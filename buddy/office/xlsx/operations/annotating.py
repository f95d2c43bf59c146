"""Notes on cells, and pictures and shapes over them."""

import itertools
import re
from typing import ClassVar, Literal

from pydantic import Field

from buddy.office.errors import DocumentError
from buddy.office.limits import storable
from buddy.office.ooxml.package import MAIN, RELATION_ID, add_child
from buddy.office.operation import Example
from buddy.office.xlsx import attachments, drawings, geometry, text_fit
from buddy.office.xlsx.cells import encoded, escape
from buddy.office.xlsx.operations.fields import Color, OnSheet
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import Report, label
from buddy.office.xlsx.sheet import ORDER, Sheet
from buddy.office.xlsx.workbook import CONTENT_TYPE, Workbook
from buddy.text.i18n import tr
from buddy.text.plain import one_line

_NO_NOTES = f'<comments xmlns="{MAIN}"><authors/><commentList/></comments>'.encode()
_NO_BOXES = (
    '<xml xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office" '
    'xmlns:x="urn:schemas-microsoft-com:office:excel"><o:shapelayout v:ext="edit"><o:idmap v:ext="edit" data="{}"/>'
    "</o:shapelayout></xml>"
)
_BOX_TYPE = (
    '<v:shapetype id="_x0000_t202" coordsize="21600,21600" o:spt="202" path="m,l,21600r21600,l21600,xe">'
    '<v:stroke joinstyle="miter"/><v:path gradientshapeok="t" o:connecttype="rect"/></v:shapetype>'
)
_BOX = (
    '<v:shape xmlns:v="urn:schemas-microsoft-com:vml" xmlns:x="urn:schemas-microsoft-com:office:excel" '
    'id="_x0000_s{id}" type="#_x0000_t202" style="position:absolute;width:160pt;height:{height}pt;visibility:hidden" '
    'fillcolor="#ffffe1"><v:textbox/><x:ClientData ObjectType="Note"><x:MoveWithCells/><x:SizeWithCells/>'
    "<x:Anchor>{left}, 15, {row}, 2, {right}, 15, {bottom}, 2</x:Anchor><x:AutoFill>False</x:AutoFill>"
    "<x:Row>{row}</x:Row><x:Column>{column}</x:Column></x:ClientData></v:shape>"
)
_IDS_IN_A_BLOCK = 1024
_WIDEST_CM = 16


class Note(OnSheet):
    """Puts a note on a cell, in place of any that it has. "" deletes it."""

    op = "note"
    example: ClassVar[Example] = {"at": "B2", "text": "Checked"}
    at: str
    text: str = Field(max_length=32_767)


def set_note(book: Workbook, edit: Note, report: Report) -> None:
    sheet, area = book.locate(edit.sheet, edit.at)
    cell = Area.of(*next(iter(sheet.merged(Area.of(*area.corner))), area).corner)
    threads = map(book.package.xml, book.package.related(sheet.part, "threadedComment"))
    if edit.text and any(root.find(f"*[@ref='{cell}']") is not None for root in threads):
        raise DocumentError(f'{cell} has a thread of comments, which a note would replace. Delete it first with "".')
    for root in map(book.package.xml, book.package.related(sheet.part, "comments")):
        for old in root.iterfind(f"{{*}}commentList/*[@ref='{cell}']"):
            report.was(tr("{cell}: note {text}", cell=label(sheet, cell), text=one_line("".join(old.itertext()), 200)))
    attachments.clear_remarks(book, sheet, cell, links=False)
    if edit.text:
        add_note(book, sheet, cell, edit.text)
        report.did(tr("{cell}: note {text}", cell=label(sheet, cell), text=one_line(edit.text, 200)))
    report.note(f"{'Wrote' if edit.text else 'Deleted'} the note on {label(sheet, cell)}.")


def add_note(book: Workbook, sheet: Sheet, cell: Area, text: str, author: str = "Buddy") -> None:
    package = book.package
    if not package.related(sheet.part, "comments"):
        part = package.add("xl/comments{}.xml", _NO_NOTES, CONTENT_TYPE.format("spreadsheetml.comments"))
        package.relate(sheet.part, "comments", part)
    root = package.xml(package.related(sheet.part, "comments")[0])
    authors = root.find("{*}authors")
    if author not in (names := [one.text or "" for one in authors]):
        add_child(authors, "author").text = author
    note = add_child(root.find("{*}commentList"), "comment", ref=cell, authorId=[*names, author].index(author))
    words = add_child(add_child(note, "text"), "t")
    words.text = encoded(text)
    words.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    _add_box(book, sheet, cell, min(2 + sum(1 + len(line) // 14 for line in text.split("\n")), 20))


def _add_box(book: Workbook, sheet: Sheet, cell: Area, lines: int) -> None:
    """Add a note's box to the sheet's VML drawing, without which Excel does not show the note."""
    package = book.package
    if sheet.root.find("{*}legacyDrawing") is None:
        stated = (
            re.findall(rb'data="([0-9, ]+)"', package.parts[one]) for one in package.parts if one.endswith(".vml")
        )
        blocks = [int(number) for found in stated for number in re.findall(rb"[0-9]+", b",".join(found))]
        empty = _NO_BOXES.format(max(blocks, default=0) + 1).encode()
        part = package.add(
            "xl/drawings/vmlDrawing{}.vml", empty, CONTENT_TYPE.format("vmlDrawing").removesuffix("+xml")
        )
        add_child(sheet.root, "legacyDrawing", ORDER).set(RELATION_ID, package.relate(sheet.part, "vmlDrawing", part))
    part = package.links(sheet.part)[sheet.root.find("{*}legacyDrawing").get(RELATION_ID)].target
    xml = package.parts[part].decode(errors="surrogateescape")
    block = int(found[1]) if (found := re.search('data="([0-9]+)', xml)) else 1
    number = max(map(int, itertools.chain(re.findall("_x0000_s([0-9]+)", xml), [block * _IDS_IN_A_BLOCK]))) + 1
    row, column = cell.top - 1, cell.left - 1
    box = _BOX.format(
        id=number, height=15 * lines, row=row, column=column, left=column + 1, right=column + 4, bottom=row + lines
    )
    kind = _BOX_TYPE if "xmlns:v=" in xml[:1000] and "xmlns:o=" in xml[:1000] and 'id="_x0000_t202"' not in xml else ""
    start, end, rest = xml.rpartition("</xml>")
    package.parts[part] = f"{start}{kind}{box}{end}{rest}".encode(errors="surrogateescape")


class Picture(OnSheet):
    """Puts a picture at a cell, or fits it into a range or merged cells. Without `path`, it deletes the pictures and
    shapes that start there."""

    op = "picture"
    example: ClassVar[Example] = {"path": "logo.png", "at": "F1"}
    path: str | None = None
    at: str
    width_cm: float | None = Field(None, gt=0, le=200)

    def reads(self) -> list[str]:
        return [self.path] if self.path else []


def set_picture(book: Workbook, edit: Picture, report: Report) -> None:
    from PIL import Image

    from buddy.office.ooxml.pictures import usable

    sheet, area = _box(book, edit.sheet, edit.at)
    if not edit.path:
        _delete_pictures(book, sheet, area, report)
        return
    file = usable(book.files[edit.path])
    with Image.open(file) as picture:
        ratio, suffix = picture.height / picture.width, str(picture.format).lower()
        width = min(picture.width * 0.75, _WIDEST_CM * geometry.CM)
    if edit.width_cm:
        width = edit.width_cm * geometry.CM
    elif area.size > 1:
        across, down = geometry.size_of(sheet, area)
        width = min(across, down / ratio)
    image = book.package.add(f"xl/media/image{{}}.{suffix}", file.getvalue(), f"image/{suffix}")
    key = book.package.relate(drawings.part_of(book, sheet), "image", image)
    anchor = drawings.add(book, sheet, area.corner, (width, width * ratio), drawings.PICTURE.format(key), "Picture")
    report.did(tr("{cell}: picture {path}", cell=label(sheet, area), path=edit.path))
    report.note(f"The picture lies over {label(sheet, geometry.cells_under(sheet, anchor))}.")


def _box(book: Workbook, name: str | None, at: str) -> tuple[Sheet, Area]:
    sheet, area = book.locate(name, at)
    return sheet, next(iter(sheet.merged(area)), area) if area.size == 1 else area


def _delete_pictures(book: Workbook, sheet: Sheet, area: Area, report: Report) -> None:
    anchors = [
        start.getparent()
        for root in map(book.package.xml, book.package.related(sheet.part, "drawing"))
        for start in root.iterfind("*/{*}from")
        if start.getparent().find(".//{*}graphicFrame") is None
        if area.holds(*geometry.cells_under(sheet, start.getparent()).corner)
    ]
    if not anchors:
        raise DocumentError(f"No picture starts in {label(sheet, area)}. To add one, give a path.", "not_found")
    for anchor in anchors:
        anchor.getparent().remove(anchor)
    report.did(tr("{range}: pictures and shapes deleted: {count}", range=label(sheet, area), count=len(anchors)))


class Shape(OnSheet):
    """Draws a shape that can be edited. It fills the range `at`, after any text in its first cell."""

    op = "shape"
    example: ClassVar[Example] = {"kind": "rightArrow", "at": "C2:D3"}
    kind: Literal[
        "rect", "roundRect", "ellipse", "triangle", "diamond", "hexagon", "star5", "chevron", "rightArrow",
        "leftArrow", "upArrow", "downArrow", "line",
    ]  # fmt: skip
    at: str
    text: str = ""
    fill: Color | Literal["none"] = Field("#DDEBF7", description="or a colour")
    color: Color = Field("#1F3864", description="of its outline and text")


def add_shape(book: Workbook, edit: Shape, report: Report) -> None:
    sheet, area = _box(book, edit.sheet, edit.at)
    (across, down), first, inset = geometry.size_of(sheet, area), sheet.get(*area.corner), 2
    taken = min(text_fit.needed_width(book, first) * geometry.DIGIT, across / 2) if first and not first.blank else 0
    fill, ink = (
        "<a:noFill/>" if code == "none" else f'<a:solidFill><a:srgbClr val="{code.lstrip("#").upper()}"/></a:solidFill>'
        for code in (edit.fill, edit.color)
    )
    lines = "".join(
        f'<a:p><a:pPr algn="ctr"/><a:r><a:rPr>{ink}</a:rPr><a:t>{escape(line)}</a:t></a:r></a:p>'
        for line in storable(edit.text).split("\n")
    )
    size = max(across - taken - 2 * inset, 1), max(down - 2 * inset, 1)
    shape = drawings.SHAPE.format(kind=edit.kind, fill=fill, ink=ink, lines=lines)
    drawings.add(book, sheet, area.corner, size, shape, "Shape", (taken + inset, inset))
    report.did(
        tr("{cell}: shape {kind} {text}", cell=label(sheet, area), kind=edit.kind, text=one_line(edit.text, 200))
    )
