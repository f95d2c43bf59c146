"""The addresses that a story's links lead to, and writing a value into one."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from buddy.office.ooxml.package import Element, Package
from buddy.office.ooxml.text.labels import Label
from buddy.office.ooxml.text.markup import R, W
from buddy.office.ooxml.text.story import Story

ADDRESS = "a link's address"

_ENCODED_KEY = re.compile(r"%7b%7b.+?%7d%7d|\{\{.+?\}\}", re.IGNORECASE)
_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]*)"', re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z\d+.-]*://", re.IGNORECASE)


def addresses_in(package: Package, story: Story) -> Iterator[Label]:
    targets = package.addresses(story.part)
    for link in story.root.iter(f"{W}hyperlink", "{*}hlinkClick", "{*}hlinkHover") if targets else ():
        if link.get(f"{R}id") in targets:
            yield _Link(package, story, link, targets[link.get(f"{R}id")].get("Target", ""))
    for code in field_codes(story.root):
        if _FIELD.match(code_text(code)):
            yield _Field(story, code)


def field_codes(root: Element) -> Iterator[list[Element]]:
    """Yield the elements that hold each field's code. Word cuts a code into runs, as it does text."""
    code: list[Element] = []
    for element in root.iter(f"{W}instrText", f"{W}fldChar", f"{W}fldSimple"):
        if element.tag == f"{W}instrText":
            code.append(element)
        elif element.tag == f"{W}fldSimple":
            yield [element]
        elif code:
            yield code
            code = []


def code_text(code: list[Element]) -> str:
    return "".join(element.get(f"{W}instr") or element.text or "" for element in code)


def with_value(before: str, value: str, after: str) -> str:
    """Return the address with a value between its two ends, encoded as its place there requires."""
    if _SCHEME.fullmatch(before) and _SCHEME.match(value):  # Office puts http:// before a key that is all of a link
        before, after = "", "" if after == "/" else after
    is_start = not before or _SCHEME.fullmatch(before)
    safe = "%/:?#[]@!$&'()*+,;=" if is_start else "@+," if before.lower() in ("mailto:", "tel:") else ""
    return before + quote(value.strip() if is_start else value, safe=safe) + after


def _with_plain_keys(address: str) -> str:
    return _ENCODED_KEY.sub(lambda key: unquote(key[0]), address)


def _with_encoded_keys(address: str) -> str:
    return _ENCODED_KEY.sub(lambda key: quote(key[0], safe=""), address)


class _Link(Label):
    def __init__(self, package: Package, story: Story, element: Element, target: str) -> None:
        self._package, self._target = package, target
        super().__init__(ADDRESS, story, element)

    def _read(self) -> str:
        return _with_plain_keys(self._target)

    def _store(self, text: str) -> None:
        # The copies of a repeated row share one relationship, so each link gets its own.
        self.element.set(f"{R}id", self._package.link(self.story.part, _with_encoded_keys(text)))


class _Field(Label):
    def __init__(self, story: Story, code: list[Element]) -> None:
        self._code = code
        super().__init__(ADDRESS, story, code[0])

    def _read(self) -> str:
        return _with_plain_keys(_FIELD.findall(code_text(self._code))[0])

    def _store(self, text: str) -> None:
        code = _FIELD.sub(lambda _: f' HYPERLINK "{text}"', code_text(self._code), count=1)
        if self.element.tag == f"{W}fldSimple":
            self.element.set(f"{W}instr", code)
            return
        for piece in self._code:
            piece.text = code if piece is self.element else ""
        self.element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
