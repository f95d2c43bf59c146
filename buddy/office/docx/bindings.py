"""The copies of content controls' text that Word keeps in custom XML and in the document's properties."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from lxml import etree

from buddy.office.docx.document import WordFile
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.markup import W, attribute, remove

_STORES = {
    "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}": "core-properties",
    "{6668398D-A668-4E3E-A5EB-62B293D839F1}": "extended-properties",
}
"""The fixed ids under which Word binds a content control to a document property."""


class BoundValue(NamedTuple):
    element: Element
    attribute: str | None
    text: str

    def clear(self) -> None:
        if self.attribute:
            self.element.set(self.attribute, "")
        elif "/core-properties" in self.element.getroottree().getroot().tag and self.element.attrib:
            remove(self.element)  # a date, which may not be empty
        else:
            self.element.text = None


def bound_values(document: WordFile) -> Iterator[BoundValue]:
    package, bindings = document.package, document.everywhere("{*}dataBinding")
    stores = {number: package.related("", kind) for number, kind in _STORES.items()}
    for item in package.related(document.main, "customXml") if bindings else ():
        for about in package.related(item, "customXmlProps"):
            stores[attribute(package.xml(about), "itemID").upper()] = [item]
    for binding in bindings:
        prefixes = dict(re.findall(r"""xmlns:([^=\s]+)=['"]([^'"]+)""", binding.get(f"{W}prefixMappings", "")))
        for part in stores.get(binding.get(f"{W}storeItemID", "").upper(), ()):
            with suppress(etree.LxmlError, TypeError, AttributeError):  # Word passes over a binding it cannot follow
                for node in package.xml(part).xpath(binding.get(f"{W}xpath", ""), namespaces=prefixes):
                    if etree.iselement(node):
                        yield BoundValue(node, None, node.text or "")
                    else:
                        yield BoundValue(node.getparent(), node.attrname, str(node))


def clear_unbound(document: WordFile, before: set[BoundValue]) -> None:
    """Clear the values that no control shows any more, unless an edit has changed them too."""
    for value in before - set(bound_values(document)):
        if value.text == (value.element.get(value.attribute) if value.attribute else value.element.text):
            value.clear()
