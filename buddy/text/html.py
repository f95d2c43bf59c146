"""Converts HTML to Markdown. Its libraries are slow to import, so they load on first use."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import urljoin

_NOT_CONTENT = ("script", "style", "noscript", "template", "svg", "iframe", "title")
_PUBLISHED = 'meta[content]:is([property="article:published_time"], [itemprop=datePublished], [name=pubdate i])'


class HtmlText(NamedTuple):
    markdown: str
    title: str
    published: str
    """The date of publication, as the page writes it. Like the title, it is empty if the page gives none."""


def from_html(
    html: str, *, url: str = "", skip: Sequence[str] = (), picture: Callable[[str], str] | None = None
) -> HtmlText:
    """Convert a page to Markdown, with its links resolved against `url`.

    `skip` has the CSS selectors of further elements to leave out. `picture` turns an image's alternative text into
    the words that stand in its place; without it, an image becomes a link."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    soup = BeautifulSoup(html, "lxml")  # Python's own parser nests the cells and items whose end tags are left out
    title = soup.title.get_text(strip=True) if soup.title else ""
    published = next((str(meta["content"]) for meta in soup.select(_PUBLISHED)), "")
    for element in soup.select(", ".join([*_NOT_CONTENT, *skip])):
        element.extract()
    if picture:
        for image in soup("img"):
            image.replace_with(picture(str(image.get("alt") or "")))
    for attribute in ("href", "src"):
        for element in soup.select(f"[{attribute}]"):
            element[attribute] = _absolute(url, str(element[attribute]))
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        sup_symbol="^",  # or 10⁶ would read as 106
        sub_symbol="_",
        table_infer_header=True,
        escape_asterisks=False,
        escape_underscores=False,
    )
    try:
        markdown = converter.convert_soup(soup)
    except RecursionError:
        markdown = soup.get_text("\n")
    return HtmlText(re.sub(r"\n\s*\n", "\n\n", markdown).strip(), title, published)


def _absolute(base: str, link: str) -> str:
    try:
        return "" if link.startswith(("data:", "javascript:")) else urljoin(base, link)
    except ValueError:
        return ""
