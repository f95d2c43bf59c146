"""Full-text search for Chinese as well as English. FTS5 splits on spaces, so each character becomes a word."""

import re
import unicodedata

from buddy.text.plain import one_line

_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f]")
_WORD = re.compile(r"[^\W_]+")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_KEY_LENGTH = 3


def indexed(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", text)


def query(text: str) -> str:
    """Return an FTS5 query for every word of `text`, whatever punctuation it holds. Empty if it has no words."""
    phrases = (" ".join(_WORD.findall(indexed(word))) for word in text.split())
    return " ".join(f'"{phrase}"*' for phrase in phrases if phrase)


def words(text: str) -> list[str]:
    """Return the words as FTS5 sees them, without case or accents, for a database that does not have it."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text.lower()))
    return _WORD.findall(indexed(unicodedata.normalize("NFC", bare)))


def keys(words: list[str]) -> list[str]:
    """Return what such a database indexes. A message has all the keys of any query that it matches."""
    return list({word[:_KEY_LENGTH] for word in words if len(word) >= _KEY_LENGTH or _UNSPACED.match(word)})


def snippet(text: str, wanted: str, width: int = 100) -> str:
    found = re.search("|".join(map(re.escape, _WORD.findall(wanted))), text, re.IGNORECASE)
    start = max(0, found.start() - width // 5) if found else 0
    return "…" * (start > 0) + one_line(text[start:], width)
