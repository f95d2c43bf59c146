"""Which way text runs, where Hebrew or Arabic is mixed with other scripts and with figures."""

import itertools
import re
import unicodedata

from buddy.office.layout.bidi import RIGHT_TO_LEFT, runs_from_the_right


def is_right_to_left(paragraph: str) -> bool:
    """Return whether a paragraph runs from the right: its first letter does, or most of them."""
    if not RIGHT_TO_LEFT.search(paragraph):
        return False
    return bool(RIGHT_TO_LEFT.match(next(filter(str.isalpha, paragraph), ""))) or runs_from_the_right(paragraph)


def language_of(text: str) -> str:
    """Return the tag of the language that text from the right is most likely in, for its fonts and its spelling."""
    signs = {"he-IL": "[\u0590-\u05ff]", "ug-CN": "[ۆۇۈۋېڭ]", "ur-PK": "[ٹڈڑںے]", "fa-IR": "[پچژگکی]"}
    return next((tag for tag, letters in signs.items() if re.search(letters, text)), "ar-SA")


def levels(line: str, from_the_right: bool) -> list[int]:
    """Return each character's level of embedding: odd for right to left. It is Unicode's algorithm, for plain text."""
    kinds = [{"AL": "R", "AN": "EN"}.get(kind, kind) for kind in map(unicodedata.bidirectional, line)]
    base = last = "R" if from_the_right else "L"
    for index, kind in enumerate(kinds):
        before, after = kinds[index - 1] if index else "", "".join(kinds[index + 1 : index + 2])
        if kind == "NSM" or (kind in ("CS", "ES") and before == after == "EN"):
            kinds[index] = before
        elif kind == "ET" and "EN" in (before, after):
            kinds[index] = "EN"
    for index, kind in enumerate(kinds):
        last = kind if kind in ("L", "R") else last
        kinds[index] = last if kind == "EN" and last == "L" else kind if kind in ("L", "R", "EN") else ""
    stretches = [(kind, len(list(same))) for kind, same in itertools.groupby(kinds)]
    sides = [base, *(kind.replace("EN", "R") for kind, _ in stretches), base]
    of_kind = {"L": 2 * (base == "R"), "R": 1, "EN": 2}
    found = []
    for (kind, length), before, after in zip(stretches, sides, sides[2:], strict=False):
        found += [of_kind[kind or (before if before == after else base)]] * length
    return found
