"""Finding words on a PDF's pages, however they are spaced, cased or broken over lines."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import pypdfium2.raw as pdfium

from buddy.office.errors import DocumentError
from buddy.office.pdf.content import Character, characters_of, searchable

_HYPHENS = "-‐‑–\xad"
_LETTER = r"[^\W\d_\u2e80-\U0010ffff]"
"""Of an alphabet that puts spaces between words."""


class Query:
    """Texts to find as whole words, and regular expressions."""

    def __init__(self) -> None:
        self.patterns: dict[str, re.Pattern[str]] = {}
        self._texts: list[str] = []

    def add(self, texts: Sequence[str], patterns: Sequence[str]) -> None:
        self._texts += texts
        self.patterns |= {text: re.compile(_as_words(text), re.IGNORECASE) for text in texts}
        try:
            self.patterns |= {pattern: re.compile(pattern) for pattern in patterns}
        except re.error as error:
            raise DocumentError(f"The pattern is not a regular expression: {error}.", "bad_arguments") from None

    def find(self, pieces: Sequence[str]) -> Iterator[tuple[str, range]]:
        """Yield each hit in the joined pieces: the text or pattern that was found, and the indexes of its pieces."""
        folded = list(map(_folded, pieces))
        text, owners = "".join(folded), [index for index, piece in enumerate(folded) for _ in piece]
        for name, pattern in self.patterns.items():
            hits = (hit for hit in pattern.finditer(text) if hit[0].strip())
            yield from ((name, range(owners[hit.start()], owners[hit.end() - 1] + 1)) for hit in hits)

    def is_in(self, text: str) -> bool:
        folded = _folded(text)
        return any(hit[0].strip() for pattern in self.patterns.values() for hit in pattern.finditer(folded))

    def blacked_out(self, text: str) -> str:
        hidden = {index for _, indexes in self.find(text) for index in indexes}
        runs = itertools.groupby(enumerate(text), lambda one: one[0] in hidden)
        return "".join("█" if is_hidden else "".join(one for _, one in run) for is_hidden, run in runs)

    def longer_words(self, text: str) -> set[str]:
        words = "|".join(re.escape(_folded(one)) for one in self._texts) or "(?!)"
        return set(re.findall(rf"{_LETTER}{{0,20}}(?:{words}){_LETTER}{{0,20}}", _folded(text), re.IGNORECASE))


def _folded(text: str) -> str:
    plain = unicodedata.normalize("NFKD", searchable(text)).replace("’", "'")
    return "".join(one for one in plain if unicodedata.category(one) not in ("Cf", "Mn"))


def _as_words(text: str) -> str:
    letters = [one for one in _folded(text) if not one.isspace() and one not in _HYPHENS]
    if not letters:
        raise DocumentError(f"{text!r} has nothing to look for.", "bad_arguments")
    start, end = (bool(re.match(_LETTER, letters[at])) for at in (0, -1))
    # A capital starts a word even with no space before it, as in a file's name.
    before = rf"(?:(?<!{_LETTER})|(?-i:(?<=[a-z])(?=[A-Z])))" * start
    after = rf"(?:(?!{_LETTER})|(?-i:(?<=[a-z])(?=[A-Z])))" * end
    return before + rf"[{_HYPHENS}\s]*".join(map(re.escape, letters)) + after


def flattened(document: Any, index: int) -> Any:
    """Return a page in whose content the answers, stamps and comments that are shown on it have been drawn."""
    with closing(document[index]) as page:
        pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
    return document[index]


def page_text(page: Any) -> tuple[list[Character], list[str]]:
    """Return a page's characters, and the text of each, which ends in a space where a gap follows it."""
    characters = list(characters_of(page.get_textpage()))
    pairs = itertools.zip_longest(characters, characters[1:])
    return characters, [one.text + " " * (following is None or _is_apart(one, following)) for one, following in pairs]


def _is_apart(one: Character, other: Character) -> bool:
    gaps = (max(one.box[axis], other.box[axis]) - min(one.box[axis + 2], other.box[axis + 2]) for axis in (0, 1))
    is_new_line = not one.style.angle and abs(one.origin[1] - other.origin[1]) > one.style.size / 2
    return is_new_line or max(gaps) > one.style.size / 8
