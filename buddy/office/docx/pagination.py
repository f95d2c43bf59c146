"""The pages that bookmarks are on, as LibreOffice lays the document out."""

import re

from buddy.office import libreoffice
from buddy.office.docx.document import WordFile
from buddy.office.docx.fields import field_runs
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, Package
from buddy.office.ooxml.text.markup import W, enclosing, word_element
from buddy.office.ooxml.text.runs import new_runs
from buddy.office.ooxml.text.schema import ensure
from buddy.office.text.numbering import numeral

_PROBE = "QZPAGE"


def page_numbers(document: WordFile, names: set[str]) -> dict[str, str]:
    """Return the page of each bookmark, as its section writes it.

    LibreOffice does not update the fields in a table of contents, so a copy gets one more for each at its end."""
    from buddy.office.pictures.pages import pdf_pages

    if document.everywhere(f"{W}altChunk", f"{W}subDoc"):
        raise DocumentError("LibreOffice may leave out the documents inside this one, and would count too few pages.")
    package = Package(document.package.zipped(compressed=False))
    body = package.xml(document.main).find(f"{W}body")
    styles = {name: style for name, style in _number_styles(body).items() if name in names}
    end = body.find(f"{W}sectPr")
    for number, name in enumerate(styles):
        (body.append if end is None else end.addprevious)(line := word_element("p"))
        ensure(line, "pPr/pageBreakBefore", val=not number)
        line.extend([*new_runs(line, f"{_PROBE}{number}x", None), *field_runs(f"PAGEREF {name} \\h", "?")])
        line.extend(new_runs(line, "x", None))
    with pdf_pages(libreoffice.convert(package.zipped(compressed=False), ".docx", "pdf")) as pages:
        text = "".join("".join(page.get_textpage().get_text_range().split()) for page in pages)
    found = {int(number): page for number, page in re.findall(rf"{_PROBE}(\d+)x(\d+)x", text)}
    pairs = enumerate(styles.items())
    return {name: _written(int(found[number]), style) for number, (name, style) in pairs if number in found}


def _written(page: int, style: str) -> str:
    return f"- {page} -" if style == "numberInDash" else numeral(page, style)


def _number_styles(body: Element) -> dict[str, str]:
    """Return how the section of each bookmark writes its page numbers."""
    styles, waiting = dict[str, str](), list[str]()
    for block in body:
        waiting += [start.get(f"{W}name") for start in block.iter(f"{W}bookmarkStart")]
        for section in (one for one in block.iter(f"{W}sectPr") if enclosing(one, "sectPrChange") is None):
            numbering = section.find(f"{W}pgNumType")
            styles |= dict.fromkeys(waiting, "" if numbering is None else numbering.get(f"{W}fmt", ""))
            waiting = []
    return styles | dict.fromkeys(waiting, "")
