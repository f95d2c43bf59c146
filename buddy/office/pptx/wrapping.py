"""Where text breaks into lines."""

import functools
import re

from buddy.office.markdown import spans

_UNBROKEN = re.compile(r"[!-~\u00c0-\u052f]{1,40} ?|.", re.DOTALL)


@functools.lru_cache(maxsize=1 << 14)
def ems(text: str, narrowing: float = 1) -> float:
    """Return the text's width in multiples of its font size. Chinese characters are square in every font."""
    return sum(width if (width := spans.ems(character)) == 1 else width * narrowing for character in text)


def line_starts(text: str, size: float, width: float, narrowing: float = 1) -> list[int]:
    """Return where each line begins once the text is wrapped."""
    starts, used, room = [0], 0.0, max(width / size, 1)
    for word in _UNBROKEN.finditer(text):
        if word[0] == "\n":
            starts.append(word.end())
            used = 0
            continue
        if used and used + ems(word[0].rstrip(), narrowing) > room:
            starts.append(word.start())
            used = 0
        used += ems(word[0], narrowing)
        while used > room + 0.5:  # a word that is longer than the line
            starts.append(word.end())
            used -= room
    return starts
