"""Refusing markup that other kinds of Markdown have, which would otherwise be printed into the document."""

import re
from collections.abc import Iterator

from markdown_it.tree import SyntaxTreeNode

from buddy.office.errors import DocumentError
from buddy.office.markdown.parser import parse

PAGE_BREAK = re.compile(r"\\(?:newpage|pagebreak)")
_TAGS = "[biups]|em|strong|sub|sup|span|div|center|font|mark|small|del|ins|h[1-6]|table|t[rdh]|[ou]l|li|style|details"
_MARKUP = {
    "HTML": rf"(?i:</(?:{_TAGS}|a)>|<(?:{_TAGS}|a|img)\s+[a-z-]+=[^<>]*>|<(?:hr|center|div)\s*/?>|<!--.*?-->)",
    "a footnote": r"\[\^[^\]\s]+\]",
    "TeX": r"\$\$.+?\$\$|^\$\$$|\$[^$]*\\(?:frac|sum|sqrt|times|alpha|beta|int|cdot)\b[^$]*\$|^\\(?:begin|tableofcontents|newpage|pagebreak)\b.*",  # noqa: E501
    "a table of contents": r"(?i:^\[\[?_?toc_?\]\]?$)",
    "a block or an attribute": r"^:::.*|\{(?:[.#][A-Za-z][\w-]*|(?:width|height|align|style)=[^{}]*)\}$|^\[![A-Z]+\]",
    "a highlight": r"(?<![=\w])==[^=\s][^=]*(?<=\S)==(?![=\w])",
}
_DRAWN = ("mermaid", "plantuml", "math")
_FOR_DECKS = ("cards", "steps", "columns", "number", "timeline")


def refuse_unknown(markdown: str, kind: str) -> None:
    """Raise an error that names the markup which a file of this kind, such as "docx", cannot show."""
    if found := list(dict.fromkeys(_unknown(parse(markdown, join_escapes=False), kind))):
        advice = "Leave it out, and add formats, notes or contents afterwards with edit_document."
        literal = "To show it as text, put a backslash before each of its marks, or put it in backticks."
        raise DocumentError(f"This markup is not known: {'; '.join(found[:8])}. {advice} {literal}", "bad_arguments")


def _unknown(root: SyntaxTreeNode, kind: str) -> Iterator[str]:
    for node in root.walk():
        if node.type == "fence" and (language := "".join(node.info.lower().split()[:1])):
            if language in _DRAWN or (language in _FOR_DECKS and kind != "pptx"):
                yield f"a {language} block{', which only a deck has' * (language in _FOR_DECKS)}"
        elif node.type == "inline" and not (kind == "docx" and is_page_break(node)):
            text = "".join(map(_searched, node.walk()))
            for name, pattern in _MARKUP.items():
                yield from (f"{name}, {found[0][:40]}" for found in re.finditer(pattern, text, re.MULTILINE))


def is_page_break(inline: SyntaxTreeNode) -> bool:
    return bool(inline.parent and inline.parent.type == "paragraph" and PAGE_BREAK.fullmatch(inline.content))


def _searched(node: SyntaxTreeNode) -> str:
    """Return a node's text, with a stand-in for code and for what is escaped."""
    if node.type == "text_special":
        return node.content if node.content.startswith("\\") and len(node.content) > 1 else "\0"
    return {"text": node.content if node.type == "text" else "", "softbreak": "\n", "code_inline": "\0"}.get(
        node.type, ""
    )
