"""What the operations that Word files share with decks need to know of a Word file's styles."""

from abc import abstractmethod
from collections.abc import Iterable

from buddy.office.docx.stylesheet import Stylesheet, key_of, name_of
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.markup import W, word_element
from buddy.office.ooxml.text.schema import ensure
from buddy.office.ooxml.text.tracking import Tracker, changing

_IN_LINE = ("{*}inline", f"{W}object", "{*}imagedata", "{*}oMathPara")


class StyledDocument(Document):
    @abstractmethod
    def existing(self, kind: str) -> list[Element]: ...

    @abstractmethod
    def ensure(self, kind: str) -> Element: ...

    def stylesheet(self) -> Stylesheet:
        """Return the styles as they are now, for reading."""
        return Stylesheet(next(iter(self.existing("styles")), word_element("styles")))

    def style(self, name: str) -> Element:
        styles = Stylesheet(self.ensure("styles"))
        if (style := styles.obtain(name)) is None or style.get(f"{W}type") in ("table", "numbering"):
            names = ", ".join(map(name_of, styles.paragraph_styles()))[:600]
            raise DocumentError(f"No text style is named {name!r}. The op style makes one. There are: {names}.")
        return style

    def in_style(self, paragraphs: Iterable[Element], name: str) -> list[Element]:
        styles = self.stylesheet()
        return [paragraph for paragraph in paragraphs if key_of(name_of(styles.of(paragraph))) == key_of(name)]

    def generated(self) -> set[Element]:
        styles = self.stylesheet()
        ids = {key for key, style in styles.by_id.items() if key_of(name_of(style)).startswith(("toc", "tableoffig"))}
        return {use.getparent().getparent() for use in self.root.iter(f"{W}pStyle") if use.get(f"{W}val") in ids}

    def fit_pictures(self, paragraphs: Iterable[Element], tracker: Tracker | None) -> None:
        styles = self.stylesheet()
        for paragraph in (one for one in paragraphs if next(one.iter(*_IN_LINE), None) is not None):
            spacing = styles.layout(paragraph).get("line_spacing", "")
            if spacing.endswith("pt") and not spacing.startswith("at least"):
                with changing(ensure(paragraph, "pPr"), tracker) as properties:
                    ensure(properties, "spacing", line=round(float(spacing[:-2]) * 20), lineRule="atLeast")
