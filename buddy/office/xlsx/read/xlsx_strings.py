"""Names, switches and text in an xlsx file's XML. Namespaces are passed over, so Strict files read too."""

import re
from xml.etree.ElementTree import Element

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


def tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def relation_id(element: Element) -> str:
    return next((value for name, value in element.items() if name.endswith("}id")), "")


def is_on(flag: str | None) -> bool:
    return flag in ("1", "true")


def string_of(item: Element, *, marked: bool = False) -> str:
    """A cell's or a note's text, without its phonetic guide. If `marked`, raised and struck-out runs say so."""
    text = ""
    for child in item:
        if child.tag.endswith("}t"):
            text += child.text or ""
        elif child.tag.endswith("}r"):
            words = child.findtext("{*}t", "")
            if marked and words.strip() and child.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None:
                words = f"^{words}" if len(words) == 1 else f"^({words})"
            text += f"~~{words}~~" if marked and words.strip() and is_struck(child.find("{*}rPr")) else words
    return unescaped(text)


def is_struck(font: Element | None) -> bool:
    strike = None if font is None else font.find("{*}strike")
    return strike is not None and is_on(strike.get("val", "1"))


def unescaped(text: str) -> str:
    """Characters that XML cannot hold are stored as `_x000A_`. A carriage return only ever comes with a line feed."""
    if "_x" not in text:
        return text
    text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
