"""The text of an xlsx file's cells and notes. Namespaces are passed over, so Strict files read too."""

from xml.etree.ElementTree import Element

from buddy.office.xlsx.cells import decoded


def is_on(flag: str | None) -> bool:
    return flag in ("1", "true")


def string_of(item: Element, *, marked: bool = False) -> str:
    """Return a string's text without its phonetic guide. If `marked`, raised and struck-out runs say so."""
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
    """Undo Excel's escapes. An escaped carriage return is a line break, with or without a line feed after it."""
    return decoded(text).replace("\r\n", "\n").replace("\r", "\n") if "_x" in text else text
