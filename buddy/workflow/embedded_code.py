"""Finds the code that a command line hands to another interpreter, as `bash -c` and `python -c` do."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from buddy.safety.shell.programs import ASSIGNMENT, SHELLS, WRAPPERS, past_options, program
from buddy.safety.shell.syntax import parse
from buddy.safety.shell.words import Command, Word

Language = Literal["bash", "python", "other"]


class Code(NamedTuple):
    language: Language
    text: str | None
    """None if it is known only when the command runs, so that any value in the line may reach it."""


class _Interpreter(NamedTuple):
    names: str
    flag: str
    """The option that the code follows. This and `names` are patterns."""
    language: Language = "other"
    takes_the_rest: bool = False
    """All the words after the flag are code. Otherwise those after the first are its arguments."""


_INTERPRETERS = (
    _Interpreter("|".join(SHELLS | {"su", "runuser", "flock", "script"}), r"-\w*c\w*|--command", "bash"),
    _Interpreter(r"python[\d.]*w?|py|pypy3?", r"-\w*c", "python"),
    _Interpreter("node|bun|deno", r"-[ep]+|--eval|--print|eval"),
    _Interpreter("perl|ruby|lua|rscript|osascript|mysql", r"-\w*[eE]|--execute"),
    _Interpreter("php", "-r"),
    _Interpreter("psql", "-c|--command"),
    _Interpreter("pwsh|powershell", r"(?i)-c\w*", takes_the_rest=True),
    _Interpreter("cmd", r"(?i)/+[ck]", takes_the_rest=True),
)
_FLAGGED = "|".join(rf"\b(?:{one.names})(?:\.exe)?\b.*\s(?:{one.flag.removeprefix('(?i)')})\s" for one in _INTERPRETERS)
_IN_POWERSHELL = re.compile(rf"{_FLAGGED}|\b(?:ssh|awk|sed|sqlite3)\s", re.IGNORECASE | re.DOTALL)
_EVALUATED_BY_POWERSHELL = re.compile(r"\b(?:iex|invoke-expression)\b|scriptblock\]::create", re.IGNORECASE)


def embedded_code(line: str) -> Iterator[Code]:
    """Yield the code that a bash line hands on, one level deep. It loads the grammar, so call it off the event loop."""
    script = parse(line)
    for command in script.commands:
        wrapped = program(command) in WRAPPERS or ASSIGNMENT.fullmatch(command[0].text)
        for start in range(len(command)):
            is_program = start == 0 or bool(wrapped)
            if code := _after_flag(command[start:], is_program):  # at any position, as in `docker exec box sh -c`
                yield code
                break
            if is_program and (found := _without_flag(command[start:], script.fed)):
                yield from found
                break


def powershell_hands_on(before: str, after: str) -> bool:
    """Tell whether a place in a PowerShell line may be code for an interpreter, going by the text around it."""
    return bool(_IN_POWERSHELL.search(before) or _EVALUATED_BY_POWERSHELL.search(f"{before} {after}"))


def _after_flag(command: Command, is_program: bool) -> Code | None:
    # A program that is known only when the line runs, as `$SHELL` is, may be a shell.
    if not (interpreter := _INTERPRETERS[0] if is_program and command[0].dynamic else _interpreter_of(command)):
        return None
    for position, word in enumerate(command[1:], 2):
        if re.fullmatch(interpreter.flag, word.text):
            rest = [
                word for before, word in pairwise(command[position - 1 :]) if not _is_option(before, word, interpreter)
            ]
            return _code(interpreter.language, rest if interpreter.takes_the_rest else rest[:1])
    return None


def _is_option(before: Word, word: Word, interpreter: _Interpreter) -> bool:
    """Tell whether a word is an option, or the value of a shell's option as in `-o pipefail`."""
    if interpreter.language != "bash":
        return word.text.startswith("-")
    return word.text.startswith(("-", "+")) or bool(re.fullmatch(r"[-+][a-zA-Z]*[oO]", before.text))


def _without_flag(command: Command, fed: Sequence[str]) -> list[Code]:
    """Return the code that a program takes from its operands, or from its input."""
    name, operands = program(command), next(past_options(command[1:]), ())
    if name in ("eval", "trap", "watch", "parallel"):
        return [_code("bash", operands)]
    if name in ("source", ".") and operands and (operands[0].dynamic or operands[0].text.startswith("/dev/")):
        return _from_input("bash", fed if operands[0].text == "/dev/stdin" else ())
    if name in ("ssh", "sqlite3"):
        language: Language = "bash" if name == "ssh" else "other"
        return [_code(language, operands[1:])] if operands[1:] else _from_input(language, fed)
    if name in ("awk", "gawk", "sed"):
        expressions = [word for flag, word in pairwise(command) if flag.text == "-e"]
        return [_code("other", [word]) for word in expressions or operands[:1]]
    interpreter = _interpreter_of(command)
    reads_input = any(word.text in ("-", "-s") for word in command[1:2]) or not operands
    return _from_input(interpreter.language, fed) if interpreter and reads_input else []


def _from_input(language: Language, fed: Sequence[str]) -> list[Code]:
    return [Code(language, text) for text in fed] or [Code(language, None)]


def _interpreter_of(command: Command) -> _Interpreter | None:
    return next((one for one in _INTERPRETERS if re.fullmatch(one.names, program(command))), None)


def _code(language: Language, words: Sequence[Word]) -> Code:
    known = words and not any(word.dynamic for word in words)
    return Code(language, " ".join(word.text for word in words) if known else None)
