"""Bullets and numbers in a Word file, for paragraphs or for the styles of headings."""

from buddy.office.docx.document import WordFile, next_id
from buddy.office.errors import DocumentError
from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text.formats import EAST_ASIAN
from buddy.office.ooxml.text.lists import List, finish, items_of, level_for
from buddy.office.ooxml.text.markup import W, is_word, remove, word_element
from buddy.office.ooxml.text.schema import drop, ensure, insert, reset
from buddy.office.ooxml.text.tracking import changing

_INDENT = 420


def make_list(document: WordFile, edit: List) -> str:
    tracker, styles = document.tracker(edit), [document.style(name) for name in edit.styles]
    list_id = _define(document, edit, styles) if edit.marks else 0
    items: dict[Element, int] = {} if styles else items_of(document, edit)
    if not all(map(is_word, items)):
        raise DocumentError("That text is in a chart or SmartArt, which has no lists.", "bad_arguments")
    for level, (name, style) in enumerate(zip(edit.styles, styles, strict=True), 1):
        _enlist(ensure(style, "pPr"), list_id, level)
        items |= dict.fromkeys(document.in_style(document.root.iter(f"{W}p"), name), level)
    document.stylesheet().unnumber_lookalikes()
    for paragraph, level in items.items():
        with changing(ensure(paragraph, "pPr"), tracker) as properties:
            if styles:  # but a heading that is set to have no number, such as that of the references, keeps to that
                remove(*properties.xpath("w:numPr[not(w:numId/@w:val='0')]", namespaces={"w": W[1:-1]}))
            else:
                drop(properties, "ind")
                _enlist(properties, list_id, level)
    if styles:
        items = {one: level for one, level in items.items() if one.find(f"{W}pPr/{W}numPr") is None}
    return finish(document, items, edit, tracker)


def _enlist(properties: Element, list_id: int, level: int) -> None:
    numbering = reset(properties, "numPr")
    ensure(numbering, "ilvl", val=level - 1)
    ensure(numbering, "numId", val=list_id)


def _define(document: WordFile, edit: List, styles: list[Element]) -> int:
    """Add a list with the edit's marks, and return its id."""
    numbering = document.ensure("numbering")
    ids = [style.get(f"{W}styleId") for style in styles]
    remove(*(tie for tie in numbering.iter(f"{W}pStyle") if tie.get(f"{W}val") in ids))
    design = word_element("abstractNum", abstractNumId=next_id(numbering, f"{W}abstractNumId"))
    design.append(word_element("multiLevelType", val="multilevel"))
    for depth, mark in enumerate(edit.marks):
        style, text = level_for(mark, depth + 1)
        design.append(level := word_element("lvl", ilvl=depth))
        ensure(level, "start", val=1 if depth else edit.start_at)
        ensure(level, "numFmt", val=style)
        ensure(level, "lvlText", val=text)
        if style == "decimal" and text.count("%") > 1:  # 1.1 under 第一章, and not 一.1
            ensure(level, "isLgl")
        if depth < len(ids):
            ensure(level, "pStyle", val=ids[depth])
        if styles or len(mark) > 3 or EAST_ASIAN.search(mark):  # it runs into the text, as a typed one does
            ensure(level, "suff", val="nothing" if mark[-1] in "、）．" else "space")
        else:
            ensure(level, "pPr/ind", left=_INDENT * (depth + 1), hanging=_INDENT, firstLineChars=0)
    instance = word_element("num", numId=(list_id := next_id(numbering, f"{W}numId")))
    instance.append(word_element("abstractNumId", val=design.get(f"{W}abstractNumId")))
    insert(numbering, design)
    insert(numbering, instance)
    return list_id
