"""The workbook's table of strings, which cells cite by number."""

import itertools
import re
from collections.abc import Mapping

from buddy.office.ooxml.package import Package
from buddy.office.xlsx.sheet import plain_xml

ENTRY = re.compile(r"<si\b[^>]*?(?:/>|>(.*?)</si>)", re.DOTALL)

_SHEETS = ("worksheet", "dialogsheet", "xlMacrosheet", "xlIntlMacrosheet")
_CITATION = re.compile(r"""t\s*=\s*["']s["'][^>]*(?<!/)>.*?<v\b[^>]*>\s*\+?([0-9]*)""", re.DOTALL)
_EMPTY = "<si><t/></si>"


def swept(package: Package, workbook: str, changed: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the table's new bytes, by its part, if it has strings that no cell shows. `changed` has the new sheets.

    Those strings are emptied and not removed, so that the others keep their numbers and other sheets their bytes."""
    if not (parts := package.related(workbook, "sharedStrings")):
        return {}
    sheets = (plain_xml(changed.get(part) or package.parts[part]) for part in package.related(workbook, *_SHEETS))
    cited = {int(number) for xml in sheets for number in set(_CITATION.findall(xml)) if number}
    old, numbers = plain_xml(package.parts[parts[0]]), itertools.count()
    new = ENTRY.sub(lambda entry: entry[0] if next(numbers) in cited else _EMPTY, old)
    return {} if new == old else {parts[0]: f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>{new}'.encode()}
