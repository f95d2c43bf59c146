"""The words of a command, with their quoting worked out."""

import glob
import re
from dataclasses import dataclass

_PIECE = re.compile(r"\\(.)|([^\\]+)", re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\([$`"\\])|\\\n')
_BRACES_OR_TILDE = re.compile(r"\{.*(,|\.\.).*\}|^~[^/]|[=:]~", re.DOTALL)
_ASSIGNED = re.compile(r"^[\w-]+=")
_HOME = re.compile(r"^\$(HOME\b|\{HOME\})")
_HERE = re.compile(r"^(\$PWD|\$\{PWD\}|\$\(pwd\)|`pwd`|~\+)(?=/)")
_UNKNOWN = re.compile(r"\$\w+|\$\{[^}]*\}|\$\([^)]*\)|`[^`]*`|[{,}]")


@dataclass(frozen=True)
class Word:
    text: str
    """Without its quotes. Expansions stay as they were written."""
    pattern: str = ""
    """For fnmatch, if the shell would look for files with it."""
    dynamic: bool = False
    """Its value is known only when it runs."""
    tilde: bool = False

    @property
    def literal(self) -> bool:
        return not (self.dynamic or self.pattern)


Command = tuple[Word, ...]
"""A simple command: any assignments, then a program and its arguments."""


def known_parts(word: Word) -> list[Word]:
    """Return the paths that a word with variables or braces may be about: `"$PWD/a/b"` and `$x/a/b` both give `a/b`."""
    if not word.dynamic:
        return []
    text = _HERE.sub(".", _HOME.sub("~", _ASSIGNED.sub("", word.pattern or word.text)))
    first, *others = _UNKNOWN.split(text)
    parts = [first if not others or first.endswith("/") else "", *(part.lstrip("/") for part in others)]
    wild = bool(word.pattern)
    # What follows an unknown folder says nothing if it starts with a wildcard.
    return [Word(p, p if wild else "", tilde=p.startswith("~")) for p in parts if p and not p.startswith("*")]


class WordBuilder:
    """Joins the touching pieces of one word."""

    def __init__(self) -> None:
        self._text = self._pattern = self._unquoted = ""
        self._dynamic = False

    def bare(self, source: str) -> None:
        for escaped, plain in _PIECE.findall(source):
            if escaped:
                self.quoted(escaped)
            self._text += plain
            self._pattern += plain
            self._unquoted += plain

    def quoted(self, text: str) -> None:
        self._text += text
        self._pattern += glob.escape(text)
        self._unquoted += "_"

    def double_quoted(self, source: str) -> None:
        self.quoted(_ESCAPED_IN_QUOTES.sub(lambda match: match[1] or "", source))

    def expansion(self, source: str) -> None:
        self.quoted(source)
        self._dynamic = True

    def build(self) -> Word:
        return Word(
            self._text,
            pattern=self._pattern if re.search(r"[*?]|\[.*\]", self._unquoted, re.DOTALL) else "",
            dynamic=self._dynamic or bool(_BRACES_OR_TILDE.search(self._unquoted)),
            tilde=self._unquoted.startswith("~"),
        )


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())
