"""Text that stands in no paragraph: a chart's labels, a watermark, alt text, a document property, an author."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress

from lxml import etree

from buddy.office.ooxml.package import Element, Package, add_child, discard, local_name
from buddy.office.ooxml.text.markup import REVISIONS, W, enclosing
from buddy.office.ooxml.text.story import Story
from buddy.text.i18n import tr

ALT_TEXT, WATERMARK, CHART, COMMENT = "alt text", "a watermark or WordArt", "a chart", "a comment"
PROPERTY, AUTHOR, CONTROL, NAME = "the document's properties", "an author's name", "a form control", "a name or tip"

_TEXT = ""
"""Stands for an element's text, where an attribute's name could."""
_IN_CONTENT = {
    "{*}docPr": (ALT_TEXT, "descr", "title", "name"),
    "{*}cNvPr": (ALT_TEXT, "descr", "title", "name"),
    "{urn:schemas-microsoft-com:vml}shape": (ALT_TEXT, "alt", "title"),
    "{*}imagedata": (ALT_TEXT, "{urn:schemas-microsoft-com:office:office}title"),
    **dict.fromkeys((f"{W}tblCaption", f"{W}tblDescription"), (ALT_TEXT, f"{W}val")),
    "{*}textpath": (WATERMARK, "string"),
    **dict.fromkeys((f"{W}alias", f"{W}listEntry", f"{W}default"), (CONTROL, f"{W}val")),
    f"{W}listItem": (CONTROL, f"{W}displayText", f"{W}value"),
    **dict.fromkeys((f"{W}dropDownList", f"{W}comboBox"), (CONTROL, f"{W}lastValue")),
    f"{W}hyperlink": (NAME, f"{W}tooltip"),
    "{*}hlinkClick": (NAME, "tooltip"),
    **dict.fromkeys(
        (*REVISIONS, f"{W}comment", f"{W}moveFromRangeStart", f"{W}moveToRangeStart"), (AUTHOR, f"{W}author")
    ),
}
_W15 = "{http://schemas.microsoft.com/office/word/2012/wordml}"
_CORE = ("title", "subject", "creator", "keywords", "description", "lastModifiedBy", "category", "contentStatus")
_BY_KIND: dict[str, dict[str, tuple[str, ...]]] = {
    "core-properties": {f"{{*}}{name}": (PROPERTY, _TEXT) for name in _CORE},
    "extended-properties": dict.fromkeys(("{*}Company", "{*}Manager"), (PROPERTY, _TEXT)),
    "custom-properties": dict.fromkeys(("{*}lpwstr", "{*}lpstr"), (PROPERTY, _TEXT)),
    "settings": {f"{W}docVar": (PROPERTY, f"{W}val")},
    "people": {"{*}person": (AUTHOR, f"{_W15}author"), "{*}presenceInfo": (AUTHOR, f"{_W15}userId")},
    "commentAuthors": {"{*}cmAuthor": (AUTHOR, "name"), "{*}presenceInfo": (AUTHOR, "userId")},
    "authors": {"{*}author": (AUTHOR, "name", "userId")},
    "presentation": dict.fromkeys(("{*}section", "{*}custShow"), (NAME, "name")),
    "comments": {**_IN_CONTENT, "{*}text": (COMMENT, _TEXT)},
    "chart": {"{*}v": (CHART, _TEXT), "{*}name": (CHART, _TEXT)},
    "chartEx": {"{*}v": (CHART, _TEXT), "{*}pt": (CHART, _TEXT)},
}
"""For each kind of story and each tag: the place, then the attributes that hold text."""
_OF_PROGRAMS = ("MSIP_", "KSO", "ICV", "ContentTypeId")
"""Properties that Office and WPS keep for themselves, such as a sensitivity label."""


class Label:
    def __init__(self, place: str, story: Story, element: Element, attribute: str = _TEXT) -> None:
        self.place, self.story, self.element, self._attribute = place, story, element, attribute
        self.text = self._read()

    def write(self, text: str) -> None:
        self._store(text)
        self.text = text

    def _read(self) -> str:
        return (self.element.get(self._attribute) if self._attribute else self.element.text) or ""

    def _store(self, text: str) -> None:
        if self._attribute:
            self.element.set(self._attribute, text)
        else:
            self.element.text = text
        for key in self.element.attrib if self.place == AUTHOR else ():
            if key.endswith("initials"):
                self.element.set(key, "".join(word[0] for word in text.split())[:9])


def place_name(place: str) -> str:
    """Return what a preview calls the place."""
    names = {ALT_TEXT: tr("Alt text"), WATERMARK: tr("Watermark"), CHART: tr("Chart"), COMMENT: tr("Comment")}
    names |= {
        PROPERTY: tr("Document properties"),
        AUTHOR: tr("Author"),
        CONTROL: tr("Form control"),
        NAME: tr("Name or tip"),
    }
    return names.get(place) or tr("Link address")


def labels_in(story: Story) -> Iterator[Label]:
    table = _BY_KIND.get(story.kind, _IN_CONTENT)
    for element in story.root.iter(*table):
        place, *attributes = table.get(element.tag) or table[f"{{*}}{local_name(element)}"]
        for attribute in attributes:
            if (element.get(attribute) if attribute else element.text) and _is_wording(element, attribute):
                yield Label(place, story, element, attribute)


def _is_wording(element: Element, attribute: str) -> bool:
    """Tell words that a person wrote from a chart's figures and from the names that a program gives."""
    match local_name(element):
        case "v" | "pt":
            return enclosing(element, "numCache", "numLit", "numDim") is None
        case "name":
            return local_name(element.getparent()) == "trendline"
        case "cNvPr":
            return attribute != "name" or local_name(element.getparent()) == "nvPicPr"
        case "default":
            return local_name(element.getparent()) == "textInput"
        case "lpwstr" | "lpstr":
            return not element.getparent().get("name", "").startswith(_OF_PROGRAMS)
    return True


class _Cell(Label):
    """A text in a workbook, which may be cut into runs."""

    def _read(self) -> str:
        return "".join(text.text or "" for text in self.element.xpath("*[local-name()='t'] | *[local-name()='r']/*"))

    def _store(self, text: str) -> None:
        self.element[:] = []
        inside = add_child(self.element, "t")
        inside.text = text
        inside.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


class ChartData:
    """The workbook inside a chart. Office draws the chart from it again as soon as someone edits the data."""

    def __init__(self, chart: Story, data: bytes) -> None:
        self.labels: list[Label] = []
        with suppress(zipfile.BadZipFile, etree.XMLSyntaxError):  # text left in a damaged one is reported with the rest
            self._package = Package(data)
            self.labels = list(self._read(chart))
        self._saved = [label.text for label in self.labels]

    def _read(self, chart: Story) -> Iterator[Label]:
        package = self._package
        for book in package.related("", "officeDocument"):
            for part in package.related(book, "sharedStrings", "worksheet"):
                root = package.xml(part)
                yield from (_Cell(CHART, chart, text) for text in root.iter("{*}si", "{*}is"))
                yield from (Label(CHART, chart, result) for result in root.iterfind(".//{*}c[@t='str']/{*}v"))
                for table in package.related(part, "table"):
                    yield from (Label(CHART, chart, one, "name") for one in package.xml(table).iter("{*}tableColumn"))
        for link in package.relations(""):
            if link.kind.endswith("-properties"):
                yield from labels_in(chart._replace(root=package.xml(link.part), kind=link.kind))

    def changed_file(self) -> bytes | None:
        """Return the workbook as a file, if its text has changed since the last call."""
        texts = [label.text for label in self.labels]
        if texts == self._saved:
            return None
        self._saved = texts
        for book in self._package.related("", "officeDocument"):
            for sheet in self._package.related(book, "worksheet"):
                self._drop_broken_tables(sheet)
        return self._package.save({})

    def _drop_broken_tables(self, sheet: str) -> None:
        """Turn a table into a plain range if a heading is now empty or repeated, which Excel takes for damage."""
        for link in self._package.relations(sheet):
            columns = self._package.xml(link.part).iter("{*}tableColumn") if link.kind == "table" else ()
            names = [column.get("name", "").casefold() for column in columns]
            if len(set(filter(None, names))) < len(names):
                for use in list(self._package.xml(sheet).iter("{*}tablePart")):
                    if link.id in use.attrib.values():
                        discard(use)
