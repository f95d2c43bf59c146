"""Links whose cells have lost their text, and the names of people whose comments have gone."""

from urllib.parse import unquote

from buddy.office.ooxml.package import RELATION_ID, discard
from buddy.office.xlsx.references import Area
from buddy.office.xlsx.report import value_text
from buddy.office.xlsx.sheet import Sheet
from buddy.office.xlsx.workbook import Workbook


def sweep_links(book: Workbook, sheet: Sheet) -> None:
    """Remove the link of a cell that was emptied, or whose old text the link would give away."""
    links = [(link, Area.parse(link.get("ref"))) for link in sheet.root.iterfind("{*}hyperlinks/{*}hyperlink")]
    links = [(link, area) for link, area in links if area.corner in sheet.edited]
    erased = {value_text(book, cell).casefold() for cell in sheet.erased_cells()} if links else set()
    addresses = book.package.addresses(sheet.part)
    for link, area in links:
        shown = value_text(book, sheet.get(*area.corner)).casefold()
        target = addresses.get(link.get(RELATION_ID), {}).get("Target", "")
        texts = [unquote(target).casefold(), *(link.get(name, "").casefold() for name in ("tooltip", "location"))]
        was_shown = any(old != shown and len(old) > 2 and old in text for text in texts if text for old in erased)
        if was_shown or all(cell.blank for _, cell in sheet.cells(area)):
            discard(link)
        elif link.get("display", "").casefold() != shown:
            link.attrib.pop("display", None)


def sweep_authors(book: Workbook) -> None:
    package, sheets = book.package, book.worksheet_parts().values()
    for root in (package.xml(part) for sheet in sheets for part in package.related(sheet, "comments")):
        comments, authors = list(root.iter("{*}comment")), root.findall("{*}authors/*")
        numbers = {old: new for new, old in enumerate(sorted({int(one.get("authorId")) for one in comments}))}
        for number, author in enumerate(authors):
            if number not in numbers:
                author.getparent().remove(author)
        for comment in comments:
            comment.set("authorId", str(numbers[int(comment.get("authorId"))]))
    for root in map(package.xml, package.related(book.part, "person")):
        threads = (package.xml(part) for sheet in sheets for part in package.related(sheet, "threadedComment"))
        cited = {name for thread in threads for name in thread.xpath("//@personId | //@mentionpersonId")}
        for person in root.findall("{*}person"):
            if person.get("id") not in cited:
                root.remove(person)
