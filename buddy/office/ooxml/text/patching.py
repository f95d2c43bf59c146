"""Applies the operation `xml` to a Word file or a deck."""

from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.patching import Patch, patch_part, update_in_place
from buddy.office.ooxml.text.document import Document
from buddy.office.ooxml.text.markup import W
from buddy.office.ooxml.text.operations import Trackable

_CONTENT = ("t", "delText", "instrText", "p", "tr", "tc", "sym", "drawing", "pict", "ins", "del", "moveFrom", "moveTo")


def patch(document: Document, edit: Patch) -> None:
    old, new = patch_part(document.package, edit)
    if document.tracker(Trackable()) and _content(old) != _content(new):
        raise DocumentError("Track Changes is on, and a patch is not tracked. Change the text with replace or insert.")
    update_in_place(old, new)


def _content(root: Element) -> str:
    """Return what Word would track, in a form that is the same however the text is cut into runs."""
    found = root.iter("{*}t", *(f"{W}{name}" for name in _CONTENT))
    return "".join((one.text or "").strip("\n") if local_name(one) in _CONTENT[:3] else one.tag for one in found)
