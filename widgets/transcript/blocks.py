"""How each kind of Markdown block looks."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from rich.style import Style

from .base import Styling
from .inline import inline
from .lines import BLANK, BOLD, ITALIC, PLAIN, Span, StyledLine, filled, indented, styled, width_of, wrap
from .table_layout import table_lines

Kind = Literal["text", "heading", "code", "table", "rule"]


class Container(NamedTuple):
    """A quotation or a list item."""

    marker: str
    indent: int = 0
    """Where an item's content starts in the source."""
    offset: int = 0
    """Where its marker does."""

    def entered(self) -> "Container":
        """Return the same container after its first line."""
        return self if self == QUOTE else self._replace(marker=" " * len(self.marker))


QUOTE = Container("▎ ")


@dataclass(frozen=True, slots=True)
class Leaf:
    kind: Kind
    source: tuple[str, ...]
    containers: tuple[Container, ...] = ()
    label: str = ""
    """A listing's language, or a heading's hashes."""
    spaced: bool = False
    muted: bool = False
    continued: bool = False
    """It carries on the block of the leaf before."""
    ending: str = "\n"

    def lines(self, styling: Styling, width: int) -> list[StyledLine]:
        colours = styling.colours
        first: list[Span] = [(c.marker, colours.faint if c == QUOTE else colours.primary) for c in self.containers]
        rest: list[Span] = [(c.entered().marker, colours.faint) for c in self.containers]
        lines = self._body(styling, width - 2 - width_of(first)) or [BLANK]
        lines[-1] = lines[-1]._replace(ending=self.ending)
        if self.muted:
            lines = [line._replace(spans=styled(line.spans, colours.muted + ITALIC)) for line in lines]
        lines = indented(lines, first, rest)
        if any(c != c.entered() for c in self.containers):  # a list's markers are worth copying
            lines[0] = lines[0]._replace(margin=0)
        return indented([BLANK] * self.spaced + lines, [("  ", PLAIN)])

    def _body(self, styling: Styling, width: int) -> list[StyledLine]:
        colours, text = styling.colours, "\n".join(self.source)
        match self.kind:
            case "heading":
                styles = {"#": colours.primary + Style(underline=True), "##": colours.primary}
                marks = f"{self.label} " if colours.no_color else ""
                return wrap(inline(marks + text, colours, BOLD + styles.get(self.label, PLAIN)), width)
            case "code":
                return self._listing(text, styling, width)
            case "table":
                return table_lines(self.source, colours, width)
            case "rule":
                return [StyledLine([("─" * width, colours.faint)])]
        return wrap(inline(text, colours, colours.muted if QUOTE in self.containers else PLAIN), width)

    def _listing(self, code: str, styling: Styling, width: int) -> list[StyledLine]:
        colours = styling.colours
        lines = wrap(styling.highlighter.spans(code, self.label, colours), width - 2) if self.source else []
        if self.label and not self.continued:
            label = self.label[: max(width - 2, 0)]
            lines.insert(0, StyledLine([(label, colours.muted)], margin=len(label), ending=""))
        return filled(indented(lines, [("│ " if colours.flat else " ", colours.faint)]), colours.code)
