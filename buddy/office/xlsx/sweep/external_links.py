"""The copies of other workbooks' cells, which a workbook keeps for the formulas that are linked to them."""

import re
from collections import defaultdict

from buddy.office.ooxml.package import RELATION_ID, Element, discard
from buddy.office.xlsx import reference_sites
from buddy.office.xlsx.formulas import tokenizer
from buddy.office.xlsx.formulas.tokenizer import Token
from buddy.office.xlsx.reference_sites import Site
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.workbook import Workbook

_LINK_NUMBER = re.compile(r"(?<=\[)[0-9]+(?=\])")


def sweep(book: Workbook) -> None:
    """Remove the cells that formulas have stopped reading, and a link that has lost its last formula."""
    if not (links := book.root.findall("{*}externalReferences/*")):
        return
    before, now = _citations(book.original), _citations(book)
    parts = {relation.id: relation.part for relation in book.package.relations(book.part)}
    kept = []
    for number, link in enumerate(links, 1):
        if before[number] and not now[number]:
            discard(link)
            continue
        kept.append(number)
        if before[number] - now[number] and (part := parts.get(link.get(RELATION_ID))):
            _drop_unread(book.package.xml(part), now[number])
    numbers = {str(old): str(new) for new, old in enumerate(kept, 1) if old != new}

    def renumbered(site: Site, token: Token) -> Token:
        return token._replace(prefix=_LINK_NUMBER.sub(lambda old: numbers.get(old[0], old[0]), token.prefix))

    if numbers:
        reference_sites.rewrite_all(book, renumbered, mentioning="[", external=True)


def _citations(book: Workbook) -> dict[int, set[Token]]:
    """Return the references to other files, by the number of their link."""
    found: dict[int, set[Token]] = defaultdict(set)

    def collect(site: Site, token: Token) -> Token:
        if number := _LINK_NUMBER.search(token.prefix):
            found[int(number[0])].add(token)
        return token

    reference_sites.rewrite_all(book, collect, mentioning="[", external=True)
    return found


def _drop_unread(link: Element, cited: set[Token]) -> None:
    names = {token.text.lower() for token in cited if not token.reference}
    defined = {name.get("name").lower(): name.get("refersTo", "") for name in link.iter("{*}definedName")}
    cited = cited | {token for name in names for token in tokenizer.tokens(defined.get(name, ""))}
    ranges = [token for token in cited if token.reference and token.sheets]
    if names - defined.keys() or any(len(token.sheets) > 1 for token in ranges):
        return  # there is no telling which cells a table or a run of sheets covers
    sheets = [name.get("val", "").lower() for name in link.iter("{*}sheetName")]
    for data in link.iter("{*}sheetData"):
        name = sheets[int(data.get("sheetId"))]
        read = {t.reference.area for t in ranges if t.reference and t.sheets[0].rpartition("]")[2].lower() == name}
        blocks = [area for area in read if area.size > 1]
        for cell in data.findall("{*}row/{*}cell[@r]"):
            if (place := Area.parse(cell.get("r"))) not in read and not any(block.covers(place) for block in blocks):
                cell.getparent().remove(cell)
