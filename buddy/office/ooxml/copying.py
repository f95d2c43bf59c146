"""Copying a part with all that it leads to, within a package or into another."""

import posixpath
from collections.abc import Callable

from buddy.office.ooxml.package import CONTENT_TYPES, Element, Package, Relation, relations_part, relative, resolve

Shared = Callable[[Relation], str | None]
"""Gives the part of the target that a relationship should lead to, or None to have its part copied."""


def copy_part(source: Package, target: Package, part: str, shared: Shared, copies: dict[str, str]) -> str:
    """Return the name of the part's copy. `copies` holds those made so far, so that none is made twice."""
    if part not in copies:
        copies[part] = copy_alone(source, target, part)
        copy_relations(source, target, part, shared, copies)
    return copies[part]


def copy_alone(source: Package, target: Package, part: str, data: bytes | None = None) -> str:
    """Copy a part without its relationships, and return its new name. `data` replaces its contents."""
    return target.add_like(part, data or source.read(part), _content_type(source, part))


def copy_relations(source: Package, target: Package, part: str, shared: Shared, copies: dict[str, str]) -> None:
    """Give the part's copy, which `copies` names, the same relationships, and copy the parts that they lead to."""
    if relations_part(part) in source:
        twin = copies[part]
        target.parts[relations_part(twin)] = source.read(relations_part(part))
        links = {link.get("Id"): link for link in target.xml(relations_part(twin))}
        for link in source.relations(part):
            other = copies.get(link.part) or shared(link) or copy_part(source, target, link.part, shared, copies)
            links[link.id].set("Target", relative(twin, other))


def copy_link(package: Package, link: Element, owner: str, other: str) -> str:
    """Give the part `other` a relationship like one of `owner`'s, and return its id."""
    key = package.link(other, "")
    twin = package.addresses(other)[key]
    twin.attrib.clear()
    twin.attrib.update({**link.attrib, "Id": key})
    if link.get("TargetMode") != "External":
        twin.set("Target", relative(other, resolve(owner, link.get("Target"))))
    return key


def _content_type(package: Package, part: str) -> str | None:
    suffix = posixpath.splitext(part)[1][1:].lower()
    defaults = (one for one in package.xml(CONTENT_TYPES) if one.get("Extension", "").lower() == suffix)
    return package.content_type(part) or next((one.get("ContentType") for one in defaults), None)
