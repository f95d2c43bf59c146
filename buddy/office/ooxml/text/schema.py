"""Setting the properties of text, tables and pages in the order that the schema wants. Office refuses any other."""

from lxml import etree

from buddy.office.ooxml.package import Element, local_name
from buddy.office.ooxml.text.markup import A, W, is_word, remove

FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
_FILLS = " ".join(FILLS)
_SIDES = "top left start bottom right end insideH insideV tl2br tr2bl between bar"
_WORD = {
    "p": "pPr",
    "r": "rPr",
    "tbl": "tblPr tblGrid",
    "tr": "tblPrEx trPr",
    "tc": "tcPr",
    "rPr": "ins del moveFrom moveTo rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss "
    "imprint noProof snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u effect bdr shd "
    "fitText vertAlign rtl cs em lang eastAsianLayout specVanish oMath",
    "pPr": "pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers pBdr shd tabs "
    "suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE autoSpaceDN bidi adjustRightInd "
    "snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc textDirection textAlignment "
    "textboxTightWrap outlineLvl divId cnfStyle rPr sectPr",
    "tblCellMar": _SIDES,
    "numPr": "ilvl numId",
    "sectPr": "headerReference footerReference footnotePr endnotePr type pgSz pgMar paperSrc pgBorders lnNumType "
    "pgNumType cols formProt vAlign noEndnote titlePg textDirection bidi rtlGutter docGrid printerSettings",
    "tblPr": "tblStyle tblpPr tblOverlap bidiVisual tblStyleRowBandSize tblStyleColBandSize tblW jc tblCellSpacing "
    "tblInd tblBorders shd tblLayout tblCellMar tblLook tblCaption tblDescription",
    "trPr": "cnfStyle divId gridBefore gridAfter wBefore wAfter cantSplit trHeight tblHeader tblCellSpacing jc hidden",
    "tcPr": "cnfStyle tcW gridSpan hMerge vMerge tcBorders shd noWrap tcMar textDirection tcFitText vAlign hideMark",
    "styles": "docDefaults latentStyles style",
    "docDefaults": "rPrDefault pPrDefault",
    "rPrDefault": "rPr",
    "style": "name aliases basedOn next link autoRedefine hidden uiPriority semiHidden unhideWhenUsed qFormat locked "
    "personal personalCompose personalReply rsid pPr rPr tblPr trPr tcPr tblStylePr",
    "numbering": "numPicBullet abstractNum num",
    "lvl": "start numFmt lvlRestart pStyle isLgl suff lvlText lvlPicBulletId legacy lvlJc pPr rPr",
    **dict.fromkeys(("pBdr", "tblBorders", "tcBorders"), _SIDES),
}
_DRAWING = {
    "p": "pPr",
    **dict.fromkeys(("r", "br", "fld"), "rPr"),
    "tbl": "tblPr tblGrid",
    "tc": "txBody tcPr",
    **dict.fromkeys(
        ("rPr", "endParaRPr"),
        f"ln {_FILLS} effectLst effectDag highlight uLnTx uLn uFillTx uFill latin ea cs sym hlinkClick",
    ),
    "pPr": "lnSpc spcBef spcAft buClrTx buClr buSzTx buSzPct buSzPts buFontTx buFont buNone buAutoNum buChar buBlip",
    "tcPr": f"lnL lnR lnT lnB lnTlToBr lnBlToTr cell3D {_FILLS}",
}
_ORDERS = {
    f"{space}{parent}": {f"{space}{name}": rank for rank, name in enumerate(names.split())}
    for space, orders in ((W, _WORD), (A, _DRAWING))
    for parent, names in orders.items()
}


def insert(parent: Element, child: Element) -> Element:
    """Add a child after those that the schema puts before it, and return it."""
    ranks = _ORDERS.get(parent.tag, {})
    rank = ranks.get(child.tag, len(ranks))
    earlier = (one for one in reversed(parent) if one is not child and ranks.get(one.tag, len(ranks)) <= rank)
    if (previous := next(earlier, None)) is None:
        parent.insert(0, child)
    else:
        previous.addnext(child)
    return child


def put_in_order(root: Element) -> None:
    """Sort the properties of styles and lists that another program wrote, and keep one of each."""
    for parent in list(root.iter(*(f"{W}{name}" for name in ("pPr", "rPr", "lvl")))):
        children = {child.tag: child for child in parent}
        parent[:] = []
        for child in children.values():
            insert(parent, child)


def ensure(parent: Element, path: str, /, **attributes: object) -> Element:
    """Return the element at a path such as "pPr/ind", making it if need be. An attribute of None is removed."""
    space = W if is_word(parent) else A
    for name in path.split("/"):
        found = parent.find(f"{space}{name}")
        parent = insert(parent, etree.SubElement(parent, f"{space}{name}")) if found is None else found
    for name, setting in attributes.items():
        key = f"{W}{name}" if space == W else name
        if setting is None:
            parent.attrib.pop(key, None)
        else:
            parent.set(key, str(int(setting) if isinstance(setting, bool) else setting))
    return parent


def reset(parent: Element, name: str, /, **attributes: object) -> Element:
    """Give the parent a new child in place of any of that name, and return it."""
    drop(parent, name)
    return ensure(parent, name, **attributes)


def drop(parent: Element | None, *names: str) -> None:
    """Remove the children of these names."""
    remove(*(child for child in (() if parent is None else parent) if local_name(child) in names))


def measure(element: Element | None, name: str) -> int:
    """Return a Word attribute as a number, or 0. Lengths are in twentieths of a point, as Word saves them."""
    text = "" if element is None else element.get(f"{W}{name}", "")
    try:
        return round(float(text[:-2]) * _TWIPS[text[-2:]] if text[-2:] in _TWIPS else float(text))
    except (ValueError, OverflowError):
        return 0


TWIPS_PER_CM = 1440 / 2.54
_TWIPS = {"pt": 20, "cm": TWIPS_PER_CM, "mm": TWIPS_PER_CM / 10, "in": 1440}
