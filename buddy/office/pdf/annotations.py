"""What was added on top of a PDF's pages: the answers in a form, comments, highlights and links."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from buddy.office.blocks import (
    ByLayout,
    Marker,
    Node,
    aside,
)
from buddy.office.text.spans import Look, Span
from buddy.office.text.symbols import checkbox

Box = tuple[float, float, float, float]

_HIDDEN, _PUSH_BUTTON, _PASSWORD = 1 << 1, 1 << 16, 1 << 13
_KINDS = {
    "Text": "comment", "FreeText": "text box", "StrikeOut": "struck out", "Caret": "insertion", "Ink": "handwriting",
    "FileAttachment": "attached file, not read", "Redact": "to be redacted",
}  # fmt: skip


class Annotation(NamedTuple):
    node: Node
    box: Box | None = None
    """Where it belongs in the page's text. Without one, it follows the page."""


def annotations(page: Any, text_page: Any) -> Iterator[Annotation]:
    """Yield a page's annotations. `page` is pypdf's, and `text_page` PDFium's."""
    for reference in _entry(page, "/Annots") or ():
        if not isinstance(note := reference.get_object(), dict):
            continue
        kind = str(_entry(note, "/Subtype"))[1:]
        left, bottom, right, top = map(float, _entry(note, "/Rect") or (0, 0, 0, 0))
        if kind == "Widget":
            if answer := _answer(note):
                yield Annotation(answer, (left, bottom, right, top))
        elif kind == "Popup":
            continue
        elif kind != "Link":
            yield Annotation(_remark(note, kind, text_page), (left, bottom, right, top) if kind == "FreeText" else None)
        elif address := _text(_entry(_entry(note, "/A") or {}, "/URI")):
            words = " ".join(text_page.get_text_bounded(left, bottom, right, top).split())
            if address.removeprefix("mailto:").rstrip("/") not in words:
                yield Annotation(aside(Span(words or "link", Look(link=address))))


def _entry(dictionary: Any, key: str) -> Any:
    return dictionary[key] if key in dictionary else None  # noqa: SIM401 - pypdf's get() leaves references unresolved


def _inherited(field: Any, key: str) -> Any:
    for _ in range(20):
        if key in field or "/Parent" not in field:
            break
        field = field["/Parent"]
    return _entry(field, key)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_text(item.get_object()) for item in value)
    if hasattr(value, "get_data"):
        value = value.get_data()
    if isinstance(value, bytes):
        value = value.decode("utf-16" if value.startswith((b"\xfe\xff", b"\xff\xfe")) else "utf-8", "replace")
    return " ".join(value.split()) if isinstance(value, str) else ""


def _answer(field: Any) -> Node | None:
    kind, value, flags = _inherited(field, "/FT"), _inherited(field, "/V"), _inherited(field, "/Ff") or 0
    if kind == "/Btn" and flags & _PUSH_BUTTON:
        return None
    if kind == "/Btn":
        states = _entry(_entry(field, "/AP") or {}, "/N") or ()
        state = _entry(field, "/AS") or (value if not states or value in states else None)
        answer = checkbox(state not in (None, "", "/Off"))
    elif kind == "/Sig":
        answer = "signed" if value else ""
    elif flags & _PASSWORD:
        answer = "****" if value else ""
    else:  # a choice is stored by a code, and shown by its words
        pairs = (option for entry in _inherited(field, "/Opt") or () if isinstance(option := entry.get_object(), list))
        answer = {_text(pair[:1]): _text(pair[1:]) for pair in pairs}.get(_text(value), _text(value))
    is_hidden = (_entry(field, "/F") or 0) & _HIDDEN
    name = f"{'hidden ' if is_hidden else ''}field {_text(_inherited(field, '/T'))}".strip()
    return ByLayout([Marker(name, answer or "empty")], [] if is_hidden else [answer])


def _remark(note: Any, kind: str, text_page: Any) -> Node:
    name = _KINDS.get(kind, kind.lower())
    if author := _text(_entry(note, "/T")):
        name += f" by {author}"
    corners, marked = [float(number) for number in _entry(note, "/QuadPoints") or ()], []
    for start in range(0, len(corners) - 7, 8):
        xs, ys = corners[start : start + 8 : 2], corners[start + 1 : start + 8 : 2]
        middle = (min(ys) + max(ys)) / 2
        marked += text_page.get_text_bounded(min(xs) + 1, middle - 2, max(xs) - 1, middle + 1).split()
    if marked:
        name += f' on "{" ".join(marked)}"'
    stamp = _text(_entry(note, "/Name")).lstrip("/") if kind == "Stamp" else ""
    return aside(Marker(name, _text(_entry(note, "/Contents")) or stamp))
