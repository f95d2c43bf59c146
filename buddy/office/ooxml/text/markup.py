"""Small steps on the XML of Word (`w:`) and of slides (`a:`), which name a paragraph's parts alike."""

import copy

from lxml import etree

from buddy.office.ooxml.package import RELATED, Element, local_name

SCHEMAS = "http://schemas.openxmlformats.org"
CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.{}+xml"
W = f"{{{SCHEMAS}/wordprocessingml/2006/main}}"
A = f"{{{SCHEMAS}/drawingml/2006/main}}"
P = f"{{{SCHEMAS}/presentationml/2006/main}}"
MC = f"{{{SCHEMAS}/markup-compatibility/2006}}"
R = f"{{{RELATED}}}"

OFF = ("0", "false", "off")
_TRACKED_FORMATS = (f"{name}Change" for name in ("rPr", "pPr", "sectPr", "tblPr", "tblPrEx", "tblGrid", "trPr", "tcPr"))
REVISIONS = tuple(f"{W}{name}" for name in ("ins", "del", "moveFrom", "moveTo", *_TRACKED_FORMATS))
_PROPERTIES = ("pPr", "rPr", "smartTagPr", "customXmlPr")


def is_word(element: Element) -> bool:
    return str(element.tag).startswith(W)


def word_element(name: str, /, **attributes: object) -> Element:
    named = {f"{W}{key}": str(value) for key, value in attributes.items()}
    return etree.Element(f"{W}{name}", named, nsmap={"w": W[1:-1]})


def value(element: Element, path: str) -> str | None:
    """Return the `w:val` at a path such as "pPr/pStyle"."""
    found = element.find("/".join(f"{W}{step}" for step in path.split("/")))
    return None if found is None else found.get(f"{W}val")


def attribute(element: Element, name: str) -> str:
    """Return an attribute in whichever namespace it is, since each version of Office has its own."""
    return next((str(text) for key, text in element.items() if key.rpartition("}")[2] == name), "")


def enclosing(element: Element, *names: str) -> Element | None:
    return next(element.iterancestors(*(f"{{*}}{name}" for name in names)), None)


def remove(*elements: Element | None) -> None:
    for element in elements:
        if element is not None and element.getparent() is not None:
            element.getparent().remove(element)


def unwrap(element: Element) -> None:
    for child in list(element):
        element.addprevious(child)
    remove(element)


def contents(element: Element) -> list[Element]:
    """Return an element's children, apart from those that say how it looks."""
    return [child for child in element if local_name(child) not in (*_PROPERTIES, "endParaRPr")]


def shell(element: Element) -> Element:
    """Return an element of the same kind and look, with nothing in it."""
    twin = etree.Element(element.tag, element.attrib, nsmap={element.prefix: etree.QName(element).namespace})
    twin.extend(copy.deepcopy(child) for child in element if local_name(child) in _PROPERTIES)
    drop_identity(twin)
    return twin


def drop_identity(element: Element) -> None:
    """Remove the ids that no two paragraphs or rows may share."""
    for key in list(element.attrib):
        if key.endswith(("}paraId", "}textId")):
            del element.attrib[key]


def split_after(child: Element) -> Element:
    """Move what follows `child` into a twin of its parent, and give that twin."""
    parent = child.getparent()
    twin = shell(parent)
    twin.extend(list(child.itersiblings()))
    parent.addnext(twin)
    return twin


def first_child(parent: Element, name: str) -> Element:
    """Return a Word element's properties, making them its first child if they are missing."""
    if (found := parent.find(f"{W}{name}")) is None:
        found = word_element(name)
        parent.insert(len(parent.findall(f"{W}tblPrEx")), found)
    return found
