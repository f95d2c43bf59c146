"""Puts Hebrew and Arabic, which a page stores as they are seen, into the order in which they are read."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby, pairwise

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_NUMBER = re.compile(r"[$€£]?\d+(?:[.,:/٫٬-]\d+)*[%٪]?")
_MIRRORED = str.maketrans("()[]{}«»", ")(][}{»«")
_BRACKET = re.compile(r"[()\[\]{}]")


def runs_from_the_right(text: str) -> bool:
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def reading_order(texts: Sequence[str]) -> list[int]:
    """Return the indexes of one line's glyphs, which are given from left to right, in the order of reading."""
    from_the_right = runs_from_the_right("".join(texts))
    letters = "".join(text.strip()[:1] or " " for text in texts)
    sides = ["R" if RIGHT_TO_LEFT.match(letter) else "L" if letter.isalpha() else "" for letter in letters]
    inner = "L" if from_the_right else "R"
    # Spaces, punctuation and figures between two words of the other script belong to those.
    for start, end in _runs_between(sides, inner):
        sides[start:end] = [inner] * (end - start)
    for number in _NUMBER.finditer(letters):
        start, end = number.span()
        follows_latin = from_the_right and start > 1 and letters[start - 1] in " -" and sides[start - 2] == "L"
        if sides[start] == "R" or (from_the_right and not follows_latin and sides[start] != "L"):
            sides[start:end] = ["N"] * (end - start)
        elif follows_latin:
            sides[start - 1 : end] = ["L"] * (end - start + 1)
    outer = "R" if from_the_right else "L"
    runs = [(side, list(run)) for side, run in groupby(range(len(texts)), lambda index: sides[index] or outer)]
    order: list[int] = []
    for is_reversed, group in groupby(runs, lambda run: from_the_right or run[0] != "L"):
        stretch = list(group)
        for side, run in stretch[::-1] if is_reversed else stretch:
            order += run[::-1] if side == "R" else run
    return order


def _runs_between(sides: list[str], side: str) -> list[tuple[int, int]]:
    strong = [index for index, one in enumerate(sides) if one]
    return [(a, b) for a, b in pairwise(strong) if sides[a] == sides[b] == side]


def tidied(texts: Sequence[str]) -> list[str]:
    """Replace the joined forms of letters with plain ones, and turn brackets that close before they open."""
    texts = [RIGHT_TO_LEFT.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), text) for text in texts]
    brackets = _BRACKET.findall("".join(texts))
    is_mirrored = brackets[1:] and brackets[0] in ")]}" and brackets[-1] in "([{"
    return [text.translate(_MIRRORED) if is_mirrored else text for text in texts]
