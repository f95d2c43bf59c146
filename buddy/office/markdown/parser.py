"""Markdown as models write it, in Chinese too."""

import re
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

_STRONG = re.compile(r"\*\*([^*\s](?:[^*\n]*[^*\s\\])?)\*\*(?!\*)")
_CHINESE = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_PICTURE = re.compile(r'!\[([^\[\]\n]*)\]\(((?:[^()<>"\n]|\([^()\n]*\)){1,500}?\.\w{3,4})(?: "([^"\n]*)")?\)')


def parse(text: str, *, join_escapes: bool = True) -> SyntaxTreeNode:
    parser = MarkdownIt("js-default")  # tables and strikethrough; HTML stays text
    parser.inline.ruler.before("emphasis", "chinese_strong", _chinese_strong)
    parser.inline.ruler.before("emphasis", "line_break", _line_break)
    parser.inline.ruler.before("image", "picture_path", _picture_path)
    if not join_escapes:
        parser.disable("text_join")
    return SyntaxTreeNode(parser.parse(text))


def _chinese_strong(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside punctuation, so it leaves the asterisks in `**注意：**请`."""
    found = _STRONG.match(state.src, state.pos, state.posMax)
    if silent or not found or not _CHINESE.search(state.src, max(found.start() - 1, 0), found.end() + 1):
        return False
    if sum(mark.marker == ord("*") for mark in state.delimiters) % 4 > 1:
        return False  # these two close what the ordinary rule opened
    end = state.posMax
    state.push("strong_open", "strong", 1)
    state.pos, state.posMax = found.span(1)
    state.md.inline.tokenize(state)
    state.push("strong_close", "strong", -1)
    state.pos, state.posMax = found.end(), end
    return True


def _line_break(state: StateInline, silent: bool) -> bool:
    """Parse `<br>`, which is the only way to break a line in a table."""
    if not (found := _LINE_BREAK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True


def _picture_path(state: StateInline, silent: bool) -> bool:
    """CommonMark allows no space in a picture's path, and takes a Windows path's backslashes for escapes."""
    found = _PICTURE.match(state.src, state.pos, state.posMax)
    if not found or not {" ", "\\"} & set(found[2]):
        return False
    if not silent:
        image = state.push("image", "img", 0)
        image.content, image.attrs = found[1], {"src": quote(found[2].strip()), "title": found[3] or ""}
    state.pos = found.end()
    return True
