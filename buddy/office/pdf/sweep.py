"""Removing from a PDF all that belonged to the pages that it has lost."""

import itertools
from typing import Any

from pypdf import PdfWriter
from pypdf.generic import ArrayObject, NameObject, NumberObject

from buddy.office.pdf.objects import destinations, entry, listed, set_tree, tree_items
from buddy.office.pdf.resources import prune_resources


def sweep(writer: PdfWriter, kept: list[Any], dropped: list[Any]) -> None:
    """Cut all that leads to the dropped pages' content, so that a copy of the writer has none of it."""
    root: Any = writer.root_object
    notes = {id(note): note for page in dropped for note in _objects(page, "/Annots")}
    shown = {id(note) for page in kept for note in _objects(page, "/Annots")}
    notes = {key: note for key, note in notes.items() if key not in shown}
    gone = {*map(id, dropped), *notes}
    places = _Places(root, gone)
    for page in kept:
        links = {id(one): one for one in _objects(page, "/Annots") if entry(one, "/Subtype") == "/Link"}
        dead = {key: link for key, link in links.items() if places.is_lost(link)}
        _prune(page, "/Annots", set(dead))
        notes |= dead
    gone |= notes.keys()
    if outlines := entry(root, "/Outlines"):
        _prune_bookmarks(outlines, places)
    if places.is_lost(entry(root, "/OpenAction")):
        del root["/OpenAction"]
    places.prune()
    layers = _layers(dropped)
    _sweep_content(root, kept, gone, [*dropped, *notes.values()])
    _prune_layers(entry(root, "/OCProperties"), layers - _layers(kept))


def sweep_redrawn(writer: PdfWriter, pages: list[Any], notes: list[Any]) -> None:
    """Cut all that leads to the old content of pages that were drawn afresh, and to these annotations of theirs."""
    gone = {*map(id, pages), *map(id, notes)}
    for page in pages:
        _prune(page, "/Annots", gone)
        for note in _objects(page, "/Annots"):
            note.pop("/Popup", None)
        for key in ("/Thumb", "/PieceInfo", "/Metadata", "/StructParents", "/B", "/AA", "/AF", "/Group"):
            page.pop(key, None)
    _sweep_content(writer.root_object, list(writer.pages), gone, notes)


def _sweep_content(root: Any, kept: list[Any], gone: set[int], lost: list[Any]) -> None:
    """Remove the fields, tags, articles and resources of what is `gone`, and empty the objects in `lost`."""
    if form := entry(root, "/AcroForm"):
        shown = {id(note) for page in kept for note in _objects(page, "/Annots")}
        if fields := _lost_fields(form, "/Fields", gone, shown):
            form.pop("/XFA", None)  # a second copy of the form, with all of its answers
        _prune(form, "/CO", set(fields))
        lost = [*lost, *fields.values()]
    if structure := entry(root, "/StructTreeRoot"):
        _prune_structure(structure, gone)
    _prune_threads(root, gone)
    root["/Pages"].pop("/Resources", None)  # pypdf has given each page those that it inherited
    prune_resources(kept, form)
    for one in lost:  # in case something unknown still leads to it
        if isinstance(one, dict):
            one.clear()


def _objects(dictionary: Any, key: str) -> list[Any]:
    return [item.get_object() for item in listed(dictionary, key)]


def _prune(dictionary: Any, key: str, gone: set[int]) -> None:
    items = listed(dictionary, key)
    if len(left := [item for item in items if id(item.get_object()) not in gone]) < len(items):
        dictionary[NameObject(key)] = ArrayObject(left)


class _Places:
    """The destinations that lie on dropped pages."""

    def __init__(self, root: Any, gone: set[int]) -> None:
        self._gone, self._old, self._tree = gone, entry(root, "/Dests") or {}, entry(entry(root, "/Names"), "/Dests")
        self._lost = {name for name, place in destinations(root).items() if self._is_on_lost_page(place)}

    def _is_on_lost_page(self, place: Any) -> bool:
        return isinstance(place, list) and bool(place) and id(place[0].get_object()) in self._gone

    def is_lost(self, holder: Any) -> bool:
        """Return whether a link, a bookmark, an action or a destination leads to a dropped page."""
        action = entry(holder, "/A") or holder
        place = entry(holder, "/Dest") or (entry(action, "/D") if entry(action, "/S") == "/GoTo" else holder)
        return place in self._lost if isinstance(place, str | bytes) else self._is_on_lost_page(place)

    def prune(self) -> None:
        for name in self._lost:
            self._old.pop(name, None)
        if self._tree:
            set_tree(
                self._tree, "/Names", [one for one in tree_items(self._tree, "/Names") if one[0] not in self._lost]
            )


def _lost_fields(parent: Any, key: str, gone: set[int], staying: set[int]) -> dict[int, Any]:
    """Remove the widgets of dropped pages and the fields that are left with none, and return them by id."""
    lost: dict[int, Any] = {}
    for field in (one for one in _objects(parent, key) if id(one) not in staying):
        staying.add(id(field))  # a damaged file may list it twice
        had_kids = bool(listed(field, "/Kids"))
        lost |= _lost_fields(field, "/Kids", gone, staying)
        if not listed(field, "/Kids") and (had_kids or id(field) in gone or id(entry(field, "/P")) in gone):
            lost[id(field)] = field
    _prune(parent, key, set(lost))
    return lost


def _prune_structure(structure: Any, gone: set[int]) -> None:
    """Prune the tags for screen readers, which hold headings, alt text and sometimes the words themselves."""
    lost: dict[int, Any] = {}
    _prune_tags(structure, None, gone, lost, set())
    for name, key in (("/ParentTree", "/Nums"), ("/IDTree", "/Names")):
        if tree := entry(structure, name):
            set_tree(
                tree, key, [item for item in tree_items(tree, key) if not _is_all_lost(item[1].get_object(), lost)]
            )
    for tag in lost.values():
        tag.clear()


def _is_all_lost(tags: Any, lost: dict[int, Any]) -> bool:
    tags = [one.get_object() for one in tags] if isinstance(tags, list) else [tags]
    return all(id(tag) in lost for tag in tags if isinstance(tag, dict))


def _prune_tags(tag: Any, page: Any, gone: set[int], lost: dict[int, Any], seen: set[int]) -> tuple[bool, bool]:
    """Return whether the tag stays, and whether it stays whole."""
    page = entry(tag, "/Pg") or page
    if not (kids := listed(tag, "/K")):
        return (stays := id(page) not in gone and id(entry(tag, "/Obj")) not in gone), stays
    if id(tag) in seen:
        return True, True
    seen.add(id(tag))
    left, is_whole = [], True
    for kid in kids:
        stays, stays_whole = _prune_tags(kid.get_object(), page, gone, lost, seen)
        is_whole &= stays_whole
        if stays:
            left.append(kid)
        elif isinstance(kid.get_object(), dict):
            lost[id(kid.get_object())] = kid.get_object()
    if not is_whole:
        tag[NameObject("/K")] = ArrayObject(left)
        for key in ("/ActualText", "/Alt", "/E", *(["/Pg"] if id(page) in gone else [])):
            tag.pop(key, None)
    return bool(left), is_whole


def _prune_threads(root: Any, gone: set[int]) -> None:
    """Remove the articles that lie wholly on dropped pages, and close the others' chains over the gaps."""
    ended = set()
    for thread in _objects(root, "/Threads"):
        beads, bead = {}, entry(thread, "/F")
        while bead and id(bead) not in beads:
            beads[id(bead)], bead = bead, entry(bead, "/N")
        if not (left := [one for one in beads.values() if id(entry(one, "/P")) not in gone]):
            ended.add(id(thread))
        elif len(left) < len(beads):
            thread[NameObject("/F")], left[0][NameObject("/T")] = left[0].indirect_reference, thread.indirect_reference
            for one, other in itertools.pairwise([*left, left[0]]):
                one[NameObject("/N")], other[NameObject("/V")] = other.indirect_reference, one.indirect_reference
    _prune(root, "/Threads", ended)


def _layers(pages: list[Any]) -> set[int]:
    """Return the ids of the layers that the pages' resources and annotations lead to."""
    waiting = [one for page in pages for one in (entry(page, "/Resources"), entry(page, "/Annots"))]
    seen, layers = set(), set()
    while waiting:
        if isinstance(one := waiting.pop(), dict | list) and id(one) not in seen:
            seen.add(id(one))
            if entry(one, "/Type") == "/OCG":
                layers.add(id(one))
            elif entry(one, "/Type") != "/Page":
                inside = one if isinstance(one, list) else (one[key] for key in one if key != "/Parent")
                waiting += (item.get_object() for item in inside)
    return layers


def _prune_layers(holder: Any, gone: set[int]) -> None:
    """Take layers out of every list in the layers' settings."""
    if isinstance(holder, list):
        holder[:] = [item for item in holder if id(item.get_object()) not in gone]
    for item in holder.values() if isinstance(holder, dict) else holder if isinstance(holder, list) else ():
        if gone and entry(item.get_object(), "/Type") != "/OCG":
            _prune_layers(item.get_object(), gone)


def _prune_bookmarks(parent: Any, places: _Places) -> int:
    """Remove the bookmarks of lost pages, unless some below them are left. Return how many are left in view."""
    items, shown, seen = [], 0, set()
    item = entry(parent, "/First")
    while item and id(item) not in seen:
        seen.add(id(item))
        below = _prune_bookmarks(item, places)
        if is_lost := places.is_lost(item):
            item.pop("/Dest", None)
            item.pop("/A", None)
        if below or not is_lost:
            items.append(item)
            shown += 1 + max(entry(item, "/Count") or 0, 0)
        item = entry(item, "/Next")
    sign = -1 if (entry(parent, "/Count") or 0) < 0 else 1
    for key in ("/First", "/Last", "/Count"):
        parent.pop(key, None)
    for item, key in itertools.product(items, ("/Prev", "/Next")):
        item.pop(key, None)
    for one, other in itertools.pairwise(items):
        one[NameObject("/Next")], other[NameObject("/Prev")] = other.indirect_reference, one.indirect_reference
    if items:
        parent[NameObject("/First")] = items[0].indirect_reference
        parent[NameObject("/Last")] = items[-1].indirect_reference
        parent[NameObject("/Count")] = NumberObject(sign * shown)
    return shown
