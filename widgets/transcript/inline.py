"""Emphasis, code and links within a line of Markdown.

This departs from CommonMark where that would garble what models write: `**注意：**后文` is bold, while `__init__.py`,
`List<T>` and `C:\\work\\.env` stay as they are.

That is why markdown-it is not used here. It also turns `3**2 + 4**2` and `长*宽*高` into emphasis, so its rules for
emphasis and escapes, most of this file, would have to be replaced. `test_markdown.py` has these cases.
"""

import html
import re
from collections.abc import Iterable

from rich.style import Style

from ..colours import Colours
from ..links import is_web_address
from .lines import BOLD, ITALIC, PLAIN, Span, width_of

# Every reach is bounded, so that a text full of unmatched marks costs linear time.
_MARKUP = re.compile(
    r"""(?=[\\`*_~!\[<&h])(?:
      (?<=[A-Za-z]:)(?P<path>\\[^\s*`]*)
    | \\(?P<escaped>[*_`\[\]|#~<>$&])
    | (?<!`)(?P<ticks>`{1,8})(?!`)(?P<code>.{1,1000}?)(?<!`)(?P=ticks)(?!`)
    | \*\*\*(?P<both>[^\s*][^*]{0,500}?)(?<!\s)\*\*\*
    | (?<![A-Za-z0-9)])\*\*(?![\s/])(?P<bold>(?>`[^`]{1,200}`|.){1,600}?)(?<![\s/\\(])\*\*(?!\*)
    | (?<![\w_])__(?P<strong>[^\s_][^_]{0,200}?\s[^_]{0,200}?)(?<!\s)__(?!\w)
    | (?<![A-Za-z0-9*/\u4e00-\u9fff])\*(?![\s*.,/)])
      (?P<italic>(?:\*\*[^*]{1,200}\*\*|[^*`]){1,400}?)(?<![\s/\\])\*(?![A-Za-z0-9*])
    | (?<![\w/.])_(?P<slanted>[^\s_][^_`]{0,400}?)(?<![\s\\])_(?![\w/]|\.\w)
    | ~~(?P<struck>[^\s~][^~]{0,400}?)~~
    | !?\[(?P<label>[^\[\]]{0,300})\]\((?P<target>(?:[^\s()]|\([^\s()]{0,100}\)){1,2000})(?:\ "[^"]{0,200}")?\)
    | <(?P<bracketed>https?://[^\s<>]{1,2000})>
    | (?P<address>https?://[!#-;=?-_a-~]{0,2000}[\w/=#](?<![^\x00-\x7f]))
    | (?P<entity>&(?:amp|lt|gt|quot|nbsp|mdash|ndash|copy|rarr|larr);)
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_EMPHASIS = {
    "both": BOLD + ITALIC,
    "bold": BOLD,
    "strong": BOLD,
    "italic": ITALIC,
    "slanted": ITALIC,
    "struck": Style(strike=True),
}
_UNDERLINE = Style(underline=True)
_ADDRESS = "address"


def inline(text: str, colours: Colours, base: Style = PLAIN) -> list[Span]:
    spans: list[Span] = []
    done = 0
    for match in _MARKUP.finditer(text):
        spans.append((text[done : match.start()], base))
        spans += _marked(match, colours, base)
        done = match.end()
    spans.append((text[done:], base))
    return spans


def address_at(spans: Iterable[Span], cell: int) -> str:
    """Return where the link at that cell of a line goes, if there is one."""
    for span in spans:
        if 0 <= cell < width_of([span]):
            return str(span[1].meta.get(_ADDRESS, ""))
        cell -= width_of([span])
    return ""


def _marked(match: re.Match[str], colours: Colours, base: Style) -> list[Span]:
    kind = match.lastgroup or ""
    text = match[kind]
    if kind in ("target", "bracketed", "address") and is_web_address(text):
        base += Style(meta={_ADDRESS: text})
    link = base + colours.primary + _UNDERLINE
    match kind:
        case "escaped" | "path":
            return [(text, base)]
        case "entity":
            return [(html.unescape(text), base)]
        case "code":
            padded = text.startswith(" ") and text.endswith(" ") and not text.isspace()
            return [(match[0] if colours.no_color else text[1:-1] if padded else text, base + colours.secondary)]
        case "target" if match["label"] not in ("", text):
            # The address is always shown: a label must not hide where a link goes.
            return [*inline(match["label"], colours, link), (f" ({text})", base + colours.muted)]
        case "target" | "bracketed" | "address":
            return [(text, link)]
    return inline(text, colours, base + _EMPHASIS[kind])
