"""Carries the parts that are attached to a sheet: its drawing, its tables and its notes."""

import re
from collections import Counter
from collections.abc import Callable

from buddy.office.ooxml.copying import copy_alone
from buddy.office.ooxml.package import RELATED, Element, Package, add_child, discard, local_name

WEB_LINK = re.compile(r"(?i)https?://|mailto:")
_DRAWN = {
    *("image", "hdphoto", "chart", "chartStyle", "chartColorStyle", "themeOverride", "chartUserShapes"),
}
_OLD_SHAPE = re.compile(rb"<(\w+):shape\b.*?</\1:shape>", re.DOTALL)
_OUTSIDE = re.compile(rb"""\s[\w:]*(?:relid|src|href)\s*=\s*(?:"[^"]*"|'[^']*')""")

Carry = Callable[[str], str | None]
"""Returns a formula as it reads in the target, or None if it cannot work there."""


def note_boxes(xml: bytes) -> bytes:
    """Return a drawing in the old format with only the boxes of notes: no buttons, and no objects."""
    return _OUTSIDE.sub(b"", _OLD_SHAPE.sub(lambda shape: shape[0] * (b'ObjectType="Note"' in shape[0]), xml))


def copy_drawn(source: Package, target: Package, part: str, carry: Carry, lost: Counter[str]) -> str:
    """Copy a drawing or a chart with the pictures and charts in it, and return its new name."""
    copied = copy_alone(source, target, part)
    if not part.endswith(".xml"):
        return copied
    root, relations, addresses = target.xml(copied), {r.id: r for r in source.relations(part)}, source.addresses(part)
    for element in list(root.iter("{*}externalData", "{*}pivotSource", "{*}pivotFmts", "{*}printSettings")):
        element.getparent().remove(element)
    for link in list(root.iter("{*}hlinkClick", "{*}hlinkHover")):
        if not WEB_LINK.match(addresses.get(link.get(f"{{{RELATED}}}id"), {}).get("Target", "")):
            link.getparent().remove(link)
    usable = {key for key, relation in relations.items() if relation.kind in _DRAWN}
    usable |= {key for key, link in addresses.items() if link.get("Type", "").endswith("/hyperlink")}
    for anchor in list(root) if local_name(root) == "wsDr" else ():
        frames = anchor.iterfind(".//{*}graphicData")
        is_foreign = any(not frame.get("uri", "").endswith("/chart") for frame in frames)
        if is_foreign or not _cited(anchor) <= usable or anchor.find(".//{*}compatExt") is not None:
            root.remove(anchor)
            lost["drawings that only Excel can copy"] += 1
    for key in sorted(
        _cited(root) & usable | {key for key in usable if key in relations and local_name(root) != "wsDr"}
    ):
        if key in addresses:
            target.link(copied, addresses[key].get("Target"), key)
        else:
            target.relate(copied, "image", copy_drawn(source, target, relations[key].part, carry, lost), key)
            target.relations(copied)[-1].element.set("Type", relations[key].element.get("Type"))
    for shape in root.xpath("//*[@macro or @textlink]"):
        shape.attrib.pop("macro", None)
        if text := carry(shape.attrib.pop("textlink", "")):
            shape.set("textlink", text)
    for formula in list(root.iter("{*}f")):
        _carry_series(formula, carry, lost)
    return copied


def _cited(root: Element) -> set[str]:
    return set(root.xpath(f"descendant-or-self::*/@*[namespace-uri()='{RELATED}']")) - {""}


def _carry_series(formula: Element, carry: Carry, lost: Counter[str]) -> None:
    """Rewrite a chart's formula. Where its cells stay behind, the chart keeps its copy of their values."""
    if (text := carry(formula.text or "")) is not None:
        formula.text = text
        return
    reference = formula.getparent()
    holder, kind = reference.getparent(), local_name(reference)
    if kind in ("numRef", "strRef") and local_name(holder) != "tx":
        literal = add_child(holder, kind.replace("Ref", "Lit"))
        literal.extend(reference.findall(f"{{*}}{kind.replace('Ref', 'Cache')}/*"))
        holder.remove(reference)
        lost["links from charts to other sheets"] += 1
    elif local_name(holder) == "tx" and local_name(holder.getparent()) == "ser":
        add_child(holder, "v").text = reference.findtext(".//{*}v")
        holder.remove(reference)
    else:
        discard(next(reference.iterancestors("{*}ext"), reference))
