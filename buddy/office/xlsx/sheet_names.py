"""What Excel allows a sheet to be called."""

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
