"""Telling the look that a paragraph's text has as a whole from the emphasis on some of its words."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from buddy.office.ooxml.package import Element
from buddy.office.ooxml.text import slide_formats, word_formats
from buddy.office.ooxml.text.formats import EAST_ASIAN, NONE
from buddy.office.ooxml.text.markup import A, R, W, is_word
from buddy.office.ooxml.text.runs import pieces, run_of
from buddy.office.ooxml.text.word_formats import Described

_SHOWS_IN = {"font": re.compile("[A-Za-z0-9]"), "east_asian_font": EAST_ASIAN}
_ANY = re.compile(r"\S")
_BY_MAJORITY = ("font", "east_asian_font", "size")
_UNSET = (None, False, NONE, "#000000")


class Stretch(NamedTuple):
    """Neighbouring text with one look."""

    start: int
    text: str
    run: Element
    """Its first."""
    emphasis: Described
    """How it differs from its paragraph's text as a whole."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def formats_of(run: Element) -> Described:
    """Return a run's own formats, and its link."""
    if is_word(run):
        found = word_formats.read_characters(run.find(f"{W}rPr"))
        link = next(run.iterancestors(f"{W}hyperlink"), None)
    else:
        found, link = slide_formats.read_characters(run.find(f"{A}rPr")), run.find(f"{A}rPr/{A}hlinkClick")
    return found if link is None else found | {"link": link.get(f"{R}id") or link.get(f"{W}anchor", "")}


def analyse(paragraph: Element) -> tuple[Described, list[Stretch]]:
    """Return the own formats that a paragraph's text has as a whole, and its stretches."""
    return analyse_runs([(run_of(piece), text) for piece, text in pieces(paragraph)])


def analyse_runs(runs: Sequence[tuple[Element, str]]) -> tuple[Described, list[Stretch]]:
    looks = [(text, formats_of(run)) for run, text in runs]
    names = dict.fromkeys(name for _, look in looks for name in look if name != "link")
    whole = {name: setting for name in names if (setting := _usual(name, looks)) is not None}
    stretches: list[Stretch] = []
    for (run, text), (_, look) in zip(runs, looks, strict=True):
        emphasis = {name: look.get(name) for name in look | whole if _differs(name, text, look.get(name), whole)}
        if stretches and stretches[-1].emphasis == emphasis:
            stretches[-1] = stretches[-1]._replace(text=stretches[-1].text + text)
        else:
            stretches.append(Stretch(stretches[-1].end if stretches else 0, text, run, emphasis))
    return whole, stretches


def _usual(name: str, looks: Sequence[tuple[str, Described]]) -> Any:
    """Return the font or size of most of the text. Another format counts only if all of the text has it."""
    counts: Counter[Any] = Counter()
    for text, look in looks:
        counts[look.get(name)] += len(_SHOWS_IN.get(name, _ANY).findall(text))
    if not (counts := +counts):
        return None
    unset = [setting for setting in _UNSET if setting in counts and name not in _BY_MAJORITY]
    return unset[0] if unset else counts.most_common(1)[0][0]


def _differs(name: str, text: str, setting: object, whole: Described) -> bool:
    if name in _BY_MAJORITY and not _SHOWS_IN.get(name, _ANY).search(text):
        return False
    return setting != whole.get(name) and not (setting in _UNSET and whole.get(name) in _UNSET)


def listed(formats: Described) -> str:
    """Return formats as the model reads them, in the words of the op `format`."""
    return ", ".join(_worded(name, setting) for name, setting in formats.items())


def _worded(name: str, setting: object) -> str:
    if setting is True or name == "link":
        return name
    if setting is False or setting is None:
        return f"not {name}" if setting is False else f"the style's {name}"
    return f"{name} {setting:g}" if isinstance(setting, float) else f"{name} {setting}"
