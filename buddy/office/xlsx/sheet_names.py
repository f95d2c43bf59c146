"""What Excel allows a sheet to be called."""

import itertools
import re
from collections.abc import Iterable

from buddy.office.errors import DocumentError

_NAME = re.compile(r"(?!')[^\\/?*\[\]:\x00-\x1f\ud800-\udfff\ufffe\uffff]+(?<!')")
_LONGEST = 31


def check_sheet_name(name: str, taken: Iterable[str]) -> None:
    """Raise DocumentError if Excel refuses the name, or one of the other sheets has it."""
    if not _NAME.fullmatch(name) or len(name.encode("utf-16-le")) > 2 * _LONGEST:
        advice = rf"A name has 1 to {_LONGEST} characters (an emoji counts as two), without \ / ? * [ ] or a colon."
        raise DocumentError(f"A sheet cannot be called {name!r}. {advice}", "bad_arguments")
    if name.lower() == "history":
        raise DocumentError(f"A sheet cannot be called {name!r}: Excel reserves it. Choose another.", "bad_arguments")
    if name.lower() in map(str.lower, taken):
        raise DocumentError(f"There is already a sheet called {name!r}. Choose another name.", "bad_arguments")


def free_sheet_name(choices: list[str], taken: Iterable[str]) -> str:
    """Return the first choice that is free, made fit to be a name, or else the last with a number."""
    lower = {"history", *map(str.lower, taken)}
    names = ["".join(c for c in name if c <= "\uffff" and _NAME.fullmatch(c))[:_LONGEST].strip() for name in choices]
    numbered = (f"{names[-1][: _LONGEST - 6]} ({count})" for count in itertools.count(2))
    return next(name for name in itertools.chain(names, numbered) if name and name.lower() not in lower)
