"""Putting values into a command line or into code so that they are taken as data, wherever they stand."""

import re
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from buddy.safety.shell.syntax import syntax_tree
from buddy.workflow.embedded_code import Code, embedded_code, powershell_hands_on
from buddy.workflow.python_quoting import as_python

if TYPE_CHECKING:
    from tree_sitter import Node

_STAND_IN = "FIELD"
_INERT = re.compile(r"[\w./:+-]*")
"""Means nothing to a shell, anywhere."""
_PLAIN_WORD = re.compile(r"\w*|-?\d[\d.-]*")
"""A word, a number or a date, which can call nothing in any language."""
_BLANKS = re.compile(r"[ \t\r\n]+")
_NOT_FILE_PATTERN = re.compile(r"(?:(?!^~/|^~$|(?<=\[)[!^])[^\w./:+,=@%*?\[\]-])+")
_EVALUATED = ("arithmetic_expansion", "c_style_for_statement", "expansion", "subscript", "ansi_c_string", "comment")
_SUBSCRIPT = re.compile(r"\[.*[$`]", re.DOTALL)
"""Bash runs what is in `a[$(…)]` when it compares or declares numbers, whatever the quoting."""

_SINGLE, _DOUBLE = "'‘’‚‛", '"“”„'
"""PowerShell takes typographic quotes for plain ones."""
_POWERSHELL_CLOSED = re.compile(
    rf"(?:`.|[{_SINGLE}][^{_SINGLE}]*[{_SINGLE}]|[{_DOUBLE}](?:`.|[^`{_DOUBLE}])*[{_DOUBLE}]|#[^\n]*\n"
    rf"|[^`#{_SINGLE}{_DOUBLE}])*+",
    re.DOTALL,
)


class Unquotable(Exception):
    """A value stands where no quoting would keep it from being run."""


class InsideCode(Unquotable):
    """A value stands in code for an interpreter, where it cannot be passed as data."""


def for_bash(pieces: Sequence[str], values: Sequence[str]) -> str:
    """Return a command's pieces with the values between them. It loads the grammar, so call it off the event loop."""
    skeleton, stand_ins = _skeleton(pieces)
    line = _joined(pieces, [_in_bash(skeleton, *field) for field in zip(stand_ins, values, strict=True)])
    for mark in re.findall(r"""(?<!<)<<-?[ \t]*['"\\]?([^\s'"<;&|]+)""", skeleton):
        end = re.compile(rf"^\t*{re.escape(mark)}$", re.MULTILINE)
        if len(end.findall(line)) != len(end.findall(skeleton)):  # a value would end the here-document
            raise Unquotable
    return line


def for_python(pieces: Sequence[str], values: Sequence[str]) -> str:
    """Return the pieces of Python code with the values between them."""
    skeleton, stand_ins = _skeleton(pieces)
    code = Code("python", skeleton)
    return _joined(pieces, [_in_code(code, *field) for field in zip(stand_ins, values, strict=True)])


def _skeleton(pieces: Sequence[str]) -> tuple[str, list[str]]:
    """Return the text with a name of its own standing in for each value, and those names."""
    stand_ins = [f"{_STAND_IN}_{number}_" for number in range(len(pieces) - 1)]
    return _joined(pieces, stand_ins), stand_ins


def _joined(pieces: Sequence[str], values: Sequence[str]) -> str:
    return "".join(piece + value for piece, value in zip(pieces, [*values, ""], strict=True))


def _in_bash(line: str, stand_in: str, value: str) -> str:
    """Quote a value for any interpreter that the line hands it to as code, and then for the line itself."""
    if _PLAIN_WORD.fullmatch(value):
        return value
    # Code that is one field alone is meant to run.
    codes = [c for c in embedded_code(line) if c.text is None or (stand_in in c.text and c.text.strip() != stand_in)]
    if codes[1:]:
        raise InsideCode
    for code in codes:
        value = _in_code(code, stand_in, value)
    if _INERT.fullmatch(value):
        return value
    root, before = syntax_tree(line.encode(errors="replace")), line.partition(stand_in)[0]
    position = len(before.encode(errors="replace"))
    node = root.descendant_for_byte_range(position, position + len(stand_in))
    if node is None or root.has_error or (len(before) - len(before.rstrip("\\"))) % 2:
        raise Unquotable
    return _quoted_at(node, value, one_word=bool(codes))


def _in_code(code: Code, stand_in: str, value: str) -> str:
    if _PLAIN_WORD.fullmatch(value) or (code.language == "bash" and _INERT.fullmatch(value)):
        return value
    if code.text and code.language == "bash" and "<<" not in code.text:  # a value could end a here-document
        return _in_bash(code.text, stand_in, value)
    if code.text and code.language == "python" and (text := as_python(code.text, stand_in, value)) is not None:
        return text
    raise InsideCode


def _quoted_at(node: "Node", value: str, *, one_word: bool) -> str:
    around = [node]
    while around[-1].parent:
        around.append(around[-1].parent)
    if any(outer.type == "command_substitution" and _text(outer).lstrip().startswith("`") for outer in around):
        raise Unquotable
    # Quoting starts afresh inside `$(…)`.
    kinds = [outer.type for outer in around]
    kinds = kinds[: kinds.index("command_substitution")] if "command_substitution" in kinds else kinds
    in_arithmetic = any(outer.type == "compound_statement" and _text(outer).startswith("((") for outer in around)
    if in_arithmetic or node.type in ("variable_name", "heredoc_start") or any(kind in _EVALUATED for kind in kinds):
        raise Unquotable
    if {"test_command", "declaration_command"} & set(kinds) and _SUBSCRIPT.search(value):
        raise Unquotable
    if "heredoc_body" in kinds:
        opening = next(c for c in around[kinds.index("heredoc_body") + 1].children if c.type == "heredoc_start")
        if re.search(r"""['"\\]""", _text(opening)):
            return value
        if "`" in _text(around[kinds.index("heredoc_body")]):  # the grammar does not see backquotes here
            raise Unquotable
        return re.sub(r"[\\$`]", r"\\\g<0>", value)
    if "raw_string" in kinds:
        return value.replace("'", "'\\''")
    if "string" in kinds:
        return re.sub(r'[\\$`"]', r"\\\g<0>", value)
    # In these places a second word would be no data.
    if one_word or {"variable_assignment", "herestring_redirect", "test_command"} & set(kinds):
        return shlex.quote(value)
    words = _BLANKS.split(value.strip(" \t\r\n"))
    return " ".join(_NOT_FILE_PATTERN.sub(lambda found: shlex.quote(found[0]), word) for word in words)


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def for_powershell(pieces: Sequence[str], values: Sequence[str]) -> str:
    line = pieces[0]
    for count, value in enumerate(values, 1):
        before, after = _STAND_IN.join(pieces[:count]), _STAND_IN.join(pieces[count:])
        is_all_the_code = re.search(r"""(?i)(iex|expression|\s[-/]c\w*)\s+['"]?$""", before) and not after.strip(
            "'\" \n"
        )
        if powershell_hands_on(before, after) and not (is_all_the_code or _PLAIN_WORD.fullmatch(value)):
            raise InsideCode
        line += (value if _INERT.fullmatch(value) else _quoted_after(before, value)) + pieces[count]
    return line


def _quoted_after(before: str, value: str) -> str:
    still_open = _POWERSHELL_CLOSED.sub("", before, count=1)
    in_code = re.search(rf"@[{_SINGLE}{_DOUBLE}]|<#|[{_DOUBLE}].*\$\(", before, re.DOTALL)
    if in_code or before.endswith(("`", "$")) or still_open.startswith("#"):
        raise Unquotable
    if still_open.startswith(tuple(_DOUBLE)):
        return re.sub(f"[`${_DOUBLE}]", r"`\g<0>", value)
    doubled = re.sub(f"[{_SINGLE}]", r"\g<0>\g<0>", value)
    if still_open:
        return doubled
    return " ".join(word if _INERT.fullmatch(word) else f"'{word}'" for word in _BLANKS.split(doubled.strip()))
