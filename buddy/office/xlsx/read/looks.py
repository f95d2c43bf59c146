"""Says in words how cells look, once for all that look alike. The words are those of the operation `format`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from buddy.office.xlsx.labels import label
from buddy.office.xlsx.read.book import Look, Style
from buddy.office.xlsx.references import Area, stacked

_MOST_AREAS, _MOST_LOOKS = 12, 40


def look_labels(runs: Iterable[tuple[Style, Area]]) -> Iterator[str]:
    """Yield a label for the usual font, and one for each look that has more to it."""
    by_style: dict[Style, list[Area]] = defaultdict(list)
    fonts: Counter[str] = Counter()
    for style, area in runs:
        by_style[style].append(area)
        fonts[_font(style)] += area.size
    usual = max(fonts, key=fonts.__getitem__, default="")
    places: dict[str, list[Area]] = defaultdict(list)
    for style, areas in by_style.items():
        places[", ".join(filter(None, [_font(style) * (_font(style) != usual), *_words(style)]))] += areas
    places.pop("", None)
    if usual:
        yield label("Look", f"{usual}, unless stated")
    for words, areas in sorted(places.items(), key=lambda entry: min(entry[1]))[:_MOST_LOOKS]:
        names = list(map(str, stacked(areas)))
        more = f" and {len(names) - _MOST_AREAS} more, to {names[-1]}" * (len(names) > _MOST_AREAS)
        yield label("Look", f"{words} in {', '.join(names[:_MOST_AREAS])}{more}")
    if len(places) > _MOST_LOOKS:
        yield label("Look", f"{len(places) - _MOST_LOOKS} more, which a smaller range shows")


def _font(style: Style) -> str:
    return f"{style.look.font or ''} {style.look.size or ''}".removesuffix(".0").strip() if style.look else ""


def _words(style: Style) -> list[str]:
    look, code = style.look or Look(), style.displayed_format
    flags = {"bold": look.bold, "italic": look.italic, "underline": look.underline, "wrap": look.wrap}
    lines = {border.line for border in look.borders}
    sides = [f"{side} {line}" for side, line, _ in look.borders]
    settings = {
        "color": f"#{look.color}" if look.color not in (None, "000000", "unknown colour") else "",
        "fill": style.fill,
        "border": min(lines) if len(lines) == 1 and len(sides) == 4 else " and ".join(sides),
        "align": look.horizontal != "general" and look.horizontal,
        "valign": look.vertical != "bottom" and look.vertical,
        "indent": look.indent,
        "turned": look.rotation,
        "number_format": code != "General" and code,
    }
    named = [name for name, is_on in (*flags.items(), ("shrunk to fit", look.shrink)) if is_on]
    return [*named, *(f"{name} {value}" for name, value in settings.items() if value)]
