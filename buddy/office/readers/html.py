"""HTML as Markdown: the text of a mail, or a page that was put into a Word file."""

import re
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from buddy.office.blocks import WIDEST_TABLE, Node, Paragraph, Table
from buddy.office.text.spans import marker

_TABLE = "\ufdd0"
"""Holds a table's place while the text round it is converted. It is no character, so no page has a use for it."""


def from_html(html: str) -> str:
    page = BeautifulSoup(html, "html.parser")
    for unseen in page(["head", "style", "script"]):
        unseen.decompose()
    for picture in page("img"):
        picture.replace_with(marker("image", str(picture.get("alt") or "")))
    converter = MarkdownConverter(
        heading_style="atx",
        sup_symbol="^",
        sub_symbol="_",
        table_infer_header=True,
        escape_asterisks=False,
        escape_underscores=False,
    )
    return re.sub(r"\n\s*\n", "\n\n", converter.convert_soup(page)).strip()


def blocks(html: str) -> Iterator[Node]:
    """Yield a page's text as Markdown, with its tables as tables. One that holds another only lays out the page."""
    page, tables = BeautifulSoup(html.replace(_TABLE, ""), "html.parser"), []
    for table in [table for table in page("table") if not table.find(["table", "caption"])]:
        tables.append(Table([[text for cell in row(["td", "th"]) for text in _cells(cell)] for row in table("tr")]))
        table.replace_with(f"{_TABLE}{len(tables) - 1}{_TABLE}")
    for number, text in enumerate(from_html(str(page)).split(_TABLE)):
        yield tables[int(text)] if number % 2 else Paragraph(text.strip())


def _cells(cell: Tag) -> list[str]:
    span = str(cell.get("colspan", ""))
    return [from_html(cell.decode_contents()), *[""] * (min(int(span), WIDEST_TABLE) - 1 if span.isdecimal() else 0)]
