"""The headings of a Word file that is being edited, and the numbers that its lists put before paragraphs."""

from functools import cached_property

from buddy.office.docx.document import WordFile
from buddy.office.docx.formatting import Lists, Styles
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.parts import Part
from buddy.office.ooxml.text.markup import W, enclosing


class Outline:
    """It reads the document when first asked, so make a new one after a change."""

    def __init__(self, document: WordFile) -> None:
        self._document = document
        self.styles = document.stylesheet()

    @cached_property
    def paragraphs(self) -> list[Element]:
        """Those of the body, without its text boxes."""
        return [one for one in self._document.root.iter(f"{W}p") if enclosing(one, "txbxContent") is None]

    @cached_property
    def headings(self) -> dict[Element, int]:
        """Each heading's level, in order."""
        return {one: level for one in self.paragraphs if (level := self.styles.heading_level(one))}

    def has_one_top(self) -> bool:
        """Tell whether the first heading is the only one of level 1, as a title would be."""
        levels = list(self.headings.values())
        return levels[:1] == [1] and levels.count(1) == 1

    @cached_property
    def labels(self) -> dict[Element, str]:
        """The number of each paragraph that has one, as a reading shows it."""
        if not self._document.existing("numbering"):
            return {}
        part = Part(self._document.package, self._document.main)
        lists, labels = Lists(part, Styles(part)), {}
        for paragraph, twin in zip(self._document.root.iter("{*}p"), part.root.iter("p"), strict=True):
            is_gone = twin.find("pPr/rPr/del") is not None or twin.find("pPr/rPr/moveFrom") is not None
            is_break = twin.find("pPr/sectPr") is not None and twin.find(".//t") is None
            if not (is_gone or is_break) and enclosing(paragraph, "Fallback") is None:
                labels[paragraph] = lists.next_label(twin)[0]
        return {paragraph: label for paragraph, label in labels.items() if label not in ("", "-")}
