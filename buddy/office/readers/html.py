"""Reads HTML: the text of a mail, or a page that was put into a Word file."""

from collections.abc import Iterator
from functools import partial

from bs4 import BeautifulSoup, Tag

from buddy.office.blocks import WIDEST_TABLE, Node, Paragraph, Table
from buddy.office.text.spans import marker
from buddy.text.html import from_html

_TABLE = "\ufdd0"
"""Holds a table's place while the text round it is converted. It is no character, so no page has a use for it."""


def as_markdown(html: str) -> str:
    return from_html(html, picture=partial(marker, "image")).markdown


def blocks(html: str) -> Iterator[Node]:
    """Yield a page's text as Markdown, with its tables as tables. One that holds another only lays out the page."""
    page, tables = BeautifulSoup(html.replace(_TABLE, ""), "lxml"), []
    for table in [table for table in page("table") if not table.find(["table", "caption"])]:
        tables.append(Table([[text for cell in row(["td", "th"]) for text in _cells(cell)] for row in table("tr")]))
        table.replace_with(f"{_TABLE}{len(tables) - 1}{_TABLE}")
    for number, text in enumerate(as_markdown(str(page)).split(_TABLE)):
        yield tables[int(text)] if number % 2 else Paragraph(text.strip())


def _cells(cell: Tag) -> list[str]:
    span = str(cell.get("colspan", ""))
    return [as_markdown(cell.decode_contents()), *[""] * (min(int(span), WIDEST_TABLE) - 1 if span.isdecimal() else 0)]
