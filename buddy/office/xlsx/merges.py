"""A sheet's merged cells."""

from collections import defaultdict

from buddy.office.ooxml.package import Element, add_child, discard, ensure_child
from buddy.office.xlsx.references import Area

_BAND = 64


class Merges:
    """They are indexed by bands of rows, since a form may have thousands, and every edit looks for those near it."""

    def __init__(self, root: Element, order: str) -> None:
        self._root, self._order = root, order
        self._bands: dict[int, dict[Area, Element]] = defaultdict(dict)
        for element in root.iterfind("{*}mergeCells/{*}mergeCell"):
            self._index(Area.parse(element.get("ref")), element)

    def overlapping(self, area: Area) -> list[Area]:
        near = (merged for band in _bands(area) for merged in self._bands.get(band, ()))
        return list(dict.fromkeys(filter(area.overlap, near)))

    def add(self, area: Area) -> None:
        listing = ensure_child(self._root, "mergeCells", self._order)
        self._index(area, add_child(listing, "mergeCell", ref=area))
        listing.set("count", str(len(listing)))

    def remove(self, area: Area) -> None:
        """Unmerge all that overlap the area."""
        for merged in self.overlapping(area):
            elements = [self._bands[band].pop(merged) for band in _bands(merged)]
            discard(elements[0])

    def _index(self, area: Area, element: Element) -> None:
        for band in _bands(area):
            self._bands[band][area] = element


def _bands(area: Area) -> range:
    return range(area.top // _BAND, area.bottom // _BAND + 1)
