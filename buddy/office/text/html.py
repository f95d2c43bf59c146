"""HTML as Markdown: the text of a mail, or a page that was put into a Word file."""

import re

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from buddy.office.text.spans import marker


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
