"""Putting a value into Python code as data. Python's own parser checks that the code means what it did."""

import ast
import contextlib
import json
import re
import warnings

_RUN_THEIR_ARGUMENT = {"eval", "exec", "compile", "system", "popen", "getoutput", "getstatusoutput"}
_TOOLS_THAT_RUN = {"shell", "terminal", "run_code"}
_INTERPRETER_FLAGS = {"-c", "/c", "-Command"}


def as_python(code: str, stand_in: str, value: str) -> str | None:
    """Return the text that puts `value` where `stand_in` is, or None if nothing there would keep it from running.

    Inside a string any value is data. Outside one, only JSON is."""
    tree = _parsed(code)
    if tree is None or _may_be_run(tree, stand_in):
        return None
    if any(isinstance(node, ast.Name) and node.id == stand_in for node in ast.walk(tree)):
        in_f_string = any(isinstance(node, ast.JoinedStr) and stand_in in ast.dump(node) for node in ast.walk(tree))
        return None if in_f_string else _literal(value)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = node.value.replace(stand_in, value)
    escaped = "".join(map(_escaped, value))
    raw = [] if re.search("['\"]", value) else [value]
    for text in (escaped, re.sub("[{}]", r"\g<0>\g<0>", escaped), *raw):  # for a plain, an f- and a raw string
        if (filled := _parsed(code.replace(stand_in, text))) and ast.dump(filled) == ast.dump(tree):
            return text
    return None


def _parsed(code: str) -> ast.Module | None:
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        return ast.parse(code)
    return None


def _escaped(character: str) -> str:
    if character in "\\'\"":
        return f"\\{character}"
    return character if character.isprintable() else character.encode("unicode_escape").decode()


def _literal(value: str) -> str | None:
    with contextlib.suppress(ValueError, RecursionError):
        return repr(json.loads(value))
    return None


def _may_be_run(tree: ast.AST, stand_in: str) -> bool:
    """Tell whether the code hands a shell or an interpreter some text that may hold the value."""
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call) and _runs_text(node)):
        given = [*call.args[:1], *(named.value for named in call.keywords if named.arg in ("command", "code", "args"))]
        parts = [node for argument in given for node in ast.walk(argument)]
        if any(isinstance(node, ast.Name) or stand_in in str(getattr(node, "value", "")) for node in parts):
            return True
    return False


def _runs_text(call: ast.Call) -> bool:
    name = ast.unparse(call.func)
    if name in _TOOLS_THAT_RUN or (name.rpartition(".")[2] in _RUN_THEIR_ARGUMENT and name != "re.compile"):
        return True
    words = [word for argument in call.args[:1] for word in getattr(argument, "elts", ())]
    has_flag = any(isinstance(word, ast.Constant) and word.value in _INTERPRETER_FLAGS for word in words)
    return has_flag or any(named.arg == "shell" and ast.unparse(named.value) != "False" for named in call.keywords)
