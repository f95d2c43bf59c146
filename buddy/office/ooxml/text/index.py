"""A document's text, kept from one edit to the next, so that each edit rereads only what the last one changed."""

from collections.abc import Callable, Iterable

from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.labels import Label
from buddy.office.ooxml.text.markup import REVISIONS
from buddy.office.ooxml.text.paragraphs import END
from buddy.office.ooxml.text.runs import PARAGRAPHS, original_text, text_of
from buddy.office.text.spans import LEVEL_DIGITS

_ALIKE = str.maketrans(f"{END}\xa0\u3000‘’“”‑", "\n  ''\"\"-") | LEVEL_DIGITS


def fold(text: str) -> str:
    """Make characters equal that a model does not copy faithfully. Positions stay the same."""
    return text.translate(_ALIKE)


class TextIndex:
    """The paragraphs and labels of each story, by the story's root. A story is read when it is first searched."""

    def __init__(self) -> None:
        self._texts: dict[Element, dict[Element, str]] = {}
        self._labels: dict[Element, list[Label]] = {}

    def paragraphs_with(self, root: Element, text: str) -> list[Element]:
        """Return the paragraphs whose folded text holds `text`, with or without their tracked changes, in no order."""
        if root not in self._texts:
            self._texts[root] = _read(root)
        found = [paragraph for paragraph, held in self._texts[root].items() if text in held]
        return [paragraph for paragraph in found if root in paragraph.iterancestors()]  # the others were deleted

    def labels(self, root: Element, read: Callable[[], Iterable[Label]]) -> list[Label]:
        if root not in self._labels:
            self._labels[root] = list(read())
        return self._labels[root]

    def root_of(self, block: Element) -> Element | None:
        """Return the root of the block's story, or None if that story has not been read."""
        return next((one for one in (block, *block.iterancestors()) if one in self._texts or one in self._labels), None)

    def reread(self, root: Element, block: Element) -> None:
        self._labels.pop(root, None)
        if root in self._texts:
            self._texts[root].update(_read(block))


def _read(block: Element) -> dict[Element, str]:
    return {paragraph: fold(_searchable(paragraph)) for paragraph in block.iter(*PARAGRAPHS)}


def _searchable(paragraph: Element) -> str:
    is_revised = next(paragraph.iter(*REVISIONS), None) is not None
    return f"{text_of(paragraph)}\0{original_text(paragraph)}" if is_revised else text_of(paragraph)
