"""Removing the pictures, drawings and fonts that no page draws. Many programs give all pages one list of them."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote_to_bytes

from pypdf.errors import PyPdfError
from pypdf.generic import StreamObject

from buddy.office.pdf.objects import entry, listed

_KINDS = ("/XObject", "/Font", "/Pattern", "/Shading", "/ExtGState", "/Properties")
_NAME = re.compile(rb"/[^\s\0/<>\[\]()%{}]*")


def prune_resources(pages: list[Any], form: Any) -> None:
    """Prune the resources of these pages and of all that they draw."""
    waiting = [([one.get_object() for one in listed(page, "/Contents")], entry(page, "/Resources")) for page in pages]
    for note in (note.get_object() for page in pages for note in listed(page, "/Annots")):
        waiting += (([stream], entry(stream, "/Resources")) for stream in _streams(entry(note, "/AP"), 2))
    unused: dict[int, tuple[Any, set[str]]] = {}
    seen = set()
    while waiting:
        streams, resources = waiting.pop()
        names = _names(streams)
        for listing in filter(None, (entry(resources, kind) for kind in _KINDS)):
            _, spare = unused.setdefault(id(listing), (listing, set(listing)))
            for name in list(listing) if names is None else [name for name in names if name in listing]:
                spare.discard(name)
                for stream, owner in _drawings(listing[name]):
                    own = entry(owner, "/Resources") or resources
                    if (id(stream), id(own)) not in seen:
                        seen.add((id(stream), id(own)))
                        waiting.append(([stream], own))
    for_answers = {id(entry(entry(form, "/DR"), kind)) for kind in _KINDS}
    for listing, spare in unused.values():
        for name in spare if id(listing) not in for_answers else ():
            del listing[name]


def _streams(holder: Any, depth: int) -> Iterator[Any]:
    if isinstance(holder, StreamObject):
        yield holder
    elif isinstance(holder, dict) and depth:
        for inner in holder.values():
            yield from _streams(inner.get_object(), depth - 1)


def _drawings(resource: Any) -> Iterator[tuple[Any, Any]]:
    """Yield the streams of drawing commands in a resource, each with the dictionary that has its resources."""
    if isinstance(resource, StreamObject) and (entry(resource, "/Subtype") == "/Form" or "/PatternType" in resource):
        yield resource, resource
    yield from ((glyph, resource) for glyph in _streams(entry(resource, "/CharProcs"), 1))
    yield from ((mask, mask) for mask in _streams(entry(entry(resource, "/SMask"), "/G"), 0))


def _names(streams: list[Any]) -> set[str] | None:
    """Return every name in the streams, or None if they cannot be read."""
    try:
        found = {name for one in streams if isinstance(one, StreamObject) for name in _NAME.findall(one.get_data())}
    except (PyPdfError, NotImplementedError):
        return None
    spelled = (unquote_to_bytes(name.replace(b"#", b"%")) for name in found)
    return {name.decode(encoding, "replace") for name in spelled for encoding in ("utf-8", "gbk", "latin-1")}
