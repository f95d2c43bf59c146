"""The parts of an Office file, and the relationships between them. A part that did not change keeps its bytes."""

import functools
import itertools
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from lxml import etree

from buddy.office.ooxml.archive import Archive
from buddy.office.ooxml.archive import zipped as zipped

Element = Any
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATED = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
RELATION_ID = f"{{{RELATED}}}id"

CONTENT_TYPES = "[Content_Types].xml"
_NO_RELATIONS = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
_PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True)
_RELATED_PREFIX = re.compile(rb"""xmlns:([\w.-]+)\s*=\s*["'][^"']*/officeDocument/(?:2006/)?relationships["']""")
_ALWAYS_CITED = {
    *("image", "hdphoto", "audio", "video", "media", "hyperlink", "oleObject", "package", "aFChunk", "drawing"),
    *("chart", "chartEx", "diagramData", "diagramLayout", "diagramQuickStyle", "diagramColors", "table"),
}
"""Relationships of these kinds do nothing unless their owner cites their id, unlike those such as "styles"."""


class Relation(NamedTuple):
    id: str
    kind: str
    """The last word of its type, such as "drawing"."""
    part: str
    element: Element


class Link(NamedTuple):
    kind: str
    target: str
    """A part's name, or an address outside the file."""


def parse(xml: bytes | str) -> Element:
    return etree.fromstring(xml, _PARSER)


def serialize(root: Element) -> bytes:
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True))


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def add_child(parent: Element, name: str, /, order: str = "", **attributes: object) -> Element:
    """Add a child in the parent's namespace. `order` is the schema's order of children, which Office insists on."""
    child = etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name))
    child.attrib.update({key: str(value) for key, value in attributes.items()})
    names = order.split()
    later = names[names.index(name) + 1 :] if names else []
    if later and (following := next((other for other in parent if local_name(other) in later), None)) is not None:
        following.addprevious(child)
    return child


def ensure_child(parent: Element, name: str, order: str = "") -> Element:
    found = parent.find(f"{{*}}{name}")
    return add_child(parent, name, order) if found is None else found


def discard(element: Element) -> None:
    """Remove an element, and the lists that this leaves empty, which Excel would take for damage."""
    parent = element.getparent()
    parent.remove(element)
    if "count" in parent.attrib:
        parent.set("count", str(len(parent)))
    if not len(parent) and parent.getparent() is not None and local_name(parent) != "commentList":
        discard(parent)


class Package:
    """A zipped document, for reading or editing. Only the parts that are asked for are unpacked and parsed."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.parts = Archive(data)
        self._trees: dict[str, tuple[Element, bytes]] = {}
        """Each parsed part, and what it serialized to before any change."""
        self._free_ids: dict[str, Iterator[int]] = {}
        self._added: set[str] = set()

    def __contains__(self, part: str) -> bool:
        return part in self.parts

    def xml(self, part: str) -> Element:
        """Return the part's tree. Changes to it are saved."""
        if (key := part.lower()) not in self._trees:
            root = parse(self.parts[part])
            self._trees[key] = root, serialize(root)
        return self._trees[key][0]

    def read_xml(self, part: str) -> ElementTree.Element:
        """Return a tree of the part that is only for reading. It is quicker to walk, and is not kept."""
        return ElementTree.fromstring(self.read(part))

    def read(self, part: str) -> bytes:
        """Return the part's bytes, with any changes to its tree."""
        if tree := self._trees.get(part.lower()):
            root, original = tree
            if (now := serialize(root)) != original:
                return now
        return self.parts[part]

    def links(self, owner: str) -> dict[str, Link]:
        """Return all of a part's relationships by id, also those that lead out of the file or nowhere."""
        found = {}
        for element in self._listing(owner):
            target = element.get("Target", "")
            if element.get("TargetMode") != "External":
                target = self._target(owner, element) or resolve(owner, target)
            found[element.get("Id", "")] = Link(_kind(element), target)
        return found

    def relations(self, owner: str) -> list[Relation]:
        """Return the relationships that lead to a part which is there. The package's own have the owner ""."""
        found = []
        for element in self._listing(owner):
            if element.get("TargetMode") == "External":
                continue
            if part := self._target(owner, element):
                found.append(Relation(element.get("Id"), _kind(element), part, element))
        return found

    def addresses(self, owner: str) -> dict[str, Element]:
        """Return the relationships that lead out of the file, by id."""
        return {link.get("Id"): link for link in self._listing(owner) if link.get("TargetMode") == "External"}

    def _listing(self, owner: str) -> list[Element]:
        name = relations_part(owner)
        return list(self.xml(name).iterchildren("{*}Relationship")) if name in self.parts else []

    def _target(self, owner: str, relationship: Element) -> str | None:
        name = resolve(owner, relationship.get("Target", ""))
        return self.parts.spelling(name) or self.parts.spelling(unquote(name))

    def related(self, owner: str, *kinds: str) -> list[str]:
        return [relation.part for relation in self.relations(owner) if relation.kind in kinds]

    def relate(self, owner: str, kind: str, part: str, key: str = "") -> str:
        """Add a relationship to a part, and return its id: `key` if that is given, or else a free one."""
        return self._add_relation(owner, key, Type=f"{RELATED}/{kind}", Target=relative(owner, part))

    def link(self, owner: str, address: str, key: str = "") -> str:
        """Add a hyperlink to an address outside the file, and return its id."""
        return self._add_relation(owner, key, Type=f"{RELATED}/hyperlink", Target=address, TargetMode="External")

    def _add_relation(self, owner: str, key: str, **attributes: str) -> str:
        self.parts.setdefault(relations_part(owner), _NO_RELATIONS.encode())
        root = self.xml(relations_part(owner))
        if owner not in self._free_ids:
            numbers = (int(found[1]) for one in root if (found := re.fullmatch(r"rId(\d{1,9})", one.get("Id", ""))))
            self._free_ids[owner] = itertools.count(1 + max(numbers, default=0))
        if key:
            del self._free_ids[owner]
        key = key or f"rId{next(self._free_ids[owner])}"
        etree.SubElement(root, etree.QName(etree.QName(root).namespace, "Relationship"), Id=key, **attributes)
        return key

    def add_like(self, name: str, data: bytes, content_type: str | None) -> str:
        """Add a part whose name differs from `name` at most in its number."""
        stem, suffix = posixpath.splitext(name)
        return self.add(re.sub(r"\d+$|[{}]", "", stem) + "{}" + suffix, data, content_type)

    def add(self, pattern: str, data: bytes, content_type: str | None) -> str:
        """Add a part, with the first free number in place of the pattern's {}."""
        part = next(name for number in itertools.count(1) if (name := pattern.format(number)) not in self.parts)
        self.parts[part] = data
        self._added.add(part)
        if content_type:
            add_child(self.xml(CONTENT_TYPES), "Override", PartName=f"/{part}", ContentType=content_type)
        return part

    def set_content_type(self, part: str, content_type: str) -> None:
        for entry in self._overrides(part) or [add_child(self.xml(CONTENT_TYPES), "Override", PartName=f"/{part}")]:
            entry.set("ContentType", content_type)

    def content_type(self, part: str) -> str | None:
        """Return the part's own content type, or None where its suffix decides."""
        return next((str(entry.get("ContentType")) for entry in self._overrides(part)), None)

    def _overrides(self, part: str) -> list[Element]:
        return [entry for entry in self.xml(CONTENT_TYPES) if entry.get("PartName", "").lower() == f"/{part}".lower()]

    def unrelate(self, relation: Relation) -> None:
        """Remove a relationship. Saving then removes the parts that nothing else leads to."""
        relation.element.getparent().remove(relation.element)

    def reachable(self) -> set[str]:
        """Return the parts that a chain of relationships leads to, and "" for the package itself."""
        found, waiting = {""}, [""]
        while waiting:
            fresh = {relation.part for relation in self.relations(waiting.pop())} - found
            found |= fresh
            waiting += fresh
        return found

    def save(self, replaced: Mapping[str, bytes]) -> bytes:
        """Sweep the package, and return it as a file. `replaced` holds the new bytes of parts edited elsewhere."""
        self.sweep(replaced)
        return zipped({part: replaced.get(part) or self.read(part) for part in self.parts})

    def zipped(self, *, compressed: bool = True) -> bytes:
        """Return the package as a file, without sweeping it."""
        return zipped({part: self.read(part) for part in self.parts}, compressed=compressed)

    def sweep(self, replaced: Mapping[str, bytes]) -> None:
        """Remove whatever the edits have left unreferenced, and the summaries that may show what was deleted."""
        current = {part: replaced.get(part) or self.read(part) for part in self.parts}
        changed = {part for part, data in current.items() if data != self.parts.original(part)}
        for owner in changed:
            self._drop_uncited(owner, current[owner])
        if changed:
            self._drop_summaries(changed)
        # A part that arrived with no relationship is not ours to judge.
        unused = (Package(self._data).reachable() | self._added) - self.reachable()
        gone = {name for part in unused for name in (part, relations_part(part))}
        for name in gone:
            self.parts.pop(name, None)
            self._trees.pop(name.lower(), None)
        names = {f"/{name}".lower() for name in gone}
        for entry in list(self.xml(CONTENT_TYPES)) if gone and CONTENT_TYPES in self.parts else ():
            if entry.get("PartName", "").lower() in names:
                entry.getparent().remove(entry)

    def _drop_uncited(self, owner: str, xml: bytes) -> None:
        if not (listing := self._listing(owner)) or not owner.endswith((".xml", ".vml")):
            return
        cited = _citations(xml)
        if not (uncited := [link for link in listing if link.get("Id") not in cited]):
            return
        unused = _citations(self.parts.original(owner)) - cited
        unused |= {link.get("Id") for link in uncited if _kind(link) in _ALWAYS_CITED}
        for relation in self.relations(owner):
            if relation.kind == "diagramData" and relation.id in unused:  # SmartArt's data cites its drawing
                unused |= {one.get("relId") for one in self.xml(relation.part).iter("{*}dataModelExt")}
        for link in uncited:
            if link.get("Id") in unused:
                link.getparent().remove(link)

    def _drop_summaries(self, changed: set[str]) -> None:
        """Remove the picture of the first page, and the lists of titles and links. Office makes them anew."""
        for relation in self.relations(""):
            if relation.kind == "thumbnail":
                self.unrelate(relation)
        mains = self.related("", "officeDocument", "core-properties")
        titled = [*mains, *(slide for main in mains for slide in self.related(main, "slide"))]
        lists = ["{*}HLinks", *(() if changed.isdisjoint(titled) else ("{*}HeadingPairs", "{*}TitlesOfParts"))]
        for part in self.related("", "extended-properties", "extendedProperties"):
            for listing in list(self.xml(part).iterchildren(*lists)):
                listing.getparent().remove(listing)


def _kind(relationship: Element) -> str:
    return str(relationship.get("Type", "")).rpartition("/")[2]


def _citations(xml: bytes) -> set[str]:
    """Return the relationship ids that a part cites. It is not parsed, since a sheet can be very large."""
    names = [re.escape(prefix) + rb":\w+" for prefix in set(_RELATED_PREFIX.findall(xml))]
    patterns = (name + rb"""\s*=\s*["']([^"']*)""" for name in (*names, b":relid"))  # the last is VML's
    return {found.decode(errors="replace") for pattern in patterns for found in re.findall(pattern, xml)}


@functools.lru_cache(maxsize=1 << 14)
def resolve(owner: str, target: str) -> str:
    """Return the name of the part that `target` means when it stands in the part `owner`."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(owner), target.replace("\\", "/"))).lstrip("/")


def relations_part(owner: str) -> str:
    folder, name = posixpath.split(owner)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def relative(owner: str, part: str) -> str:
    return posixpath.relpath(f"/{part}", f"/{posixpath.dirname(owner)}")
