"""Symbol fonts draw a picture in place of a letter: a ticked box is an "R" in Wingdings 2."""

import re


def _table(runs: dict[int, str]) -> dict[int, str]:
    return {first + step: character for first, run in runs.items() for step, character in enumerate(run)}


_FONTS = {
    "symbol": _table(
        {
            0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
            0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
            0xF1: "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
        }
    ),
    "wingdings": _table(
        {
            0x21: "✏✂✁",
            0x28: "☎✆✉✉",
            0x43: "👍👎☜☞☝☟",
            0x4A: "☺😐☹",
            0x6C: "●❍■□☐❑❒⬧⧫◆❖⬥⌧",
            0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿",
            0x9E: "·•▪○○○◉◎○▪☐",
            0xAA: "✦★",
            0xD7: "⮘➢",
            0xDF: "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳",
            0xFB: "✗✓☒☑",
        }
    ),
    "wingdings 2": _table({0x2A: "☐", 0x4F: "✗✓☒☑☒☒", 0x69: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x97: "●●○", 0xA2: "■☐"}),
    "wingdings 3": _table({0x21: "←→↑↓", 0x70: "▲▼△▽◀▶◁▷"}),
    "webdings": _table({0x61: "✓", 0x63: "☐", 0x67: "■", 0x6E: "●", 0x72: "✗"}),
}
_PRIVATE = re.compile(r"[\ue000-\uf8ff]")
_IN_SYMBOL_FONT = re.compile(r"[\x21-\xff\uf020-\uf0ff]")


def is_symbol_font(font: str) -> bool:
    return font.lower() in _FONTS


def decode_symbols(text: str, font: str, *, name_unknown: bool = False) -> str:
    """Return the characters that a person sees. One of no known meaning stays, or is named by its font and number."""
    table = _FONTS.get(font.lower())

    def decode(found: re.Match[str]) -> str:
        code = ord(found[0])
        if table and (known := " " if code == 0xF020 else table.get(code & 0xFF)):
            return known
        return f"[symbol {code:04X}{f' in {font}' if font else ''}]" if name_unknown else found[0]

    return (_IN_SYMBOL_FONT if table else _PRIVATE).sub(decode, text)


def split_by_font(text: str, font: str, symbol_font: str) -> list[tuple[str, str]]:
    """Return the stretches of a slide's run, each with its font. The symbol font draws only the private range."""
    parts = re.split(r"([\uf020-\uf0ff]+)", text)
    return [(part, (symbol_font or font) if number % 2 else font) for number, part in enumerate(parts) if part]


def checkbox(ticked: bool) -> str:
    return "☑" if ticked else "☐"
