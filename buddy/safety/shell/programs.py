"""What well-known programs do with their arguments: which run another command, and which delete."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from buddy.safety.shell.syntax import Script, parse
from buddy.safety.shell.words import Command, Word, names

SHELLS = names("ash bash csh dash fish ksh sh tcsh zsh")
WRAPPERS = names(
    "builtin busybox caffeinate chronic chrt command doas env exec flock ionice nice nohup parallel pkexec runuser"
    " setsid stdbuf strace sudo taskset time timeout unbuffer watch xargs"
)
RUNNERS = frozenset(
    {"bunx", "npx", "uvx", "bundle exec", "npm exec", "pnpm dlx", "pnpm exec", "yarn dlx", "yarn exec"}
    | {f"{tool} run" for tool in ("conda", "hatch", "pdm", "pipenv", "pipx", "pixi", "poetry", "uv")}
)
"""They run a project's own tool."""
REMOVERS = names("rm rmdir shred unlink")

_DELETERS = REMOVERS | names("del erase rd remove-item rimraf srm trash trash-put truncate wipefs")
_MOVERS = names("mmv mv rename")
_PACKERS = names("bunzip2 bzip2 gunzip gzip lzma unxz xz")
"""They remove their input, unless told to keep it."""
_DELETING_ARGUMENTS = {
    "find": r"-delete",
    "rsync": r"--del.*|--remove-source-files",
    "tar": r"--remove-files",
    "git clean": r".*",
    "git rm": r".*",
    "git restore": r".*",
    "git reset": r"--hard",
    "git checkout": r"--|\.|-f|--force",
    "git switch": r"-f|--force|--discard-changes",
    "git worktree": r"remove",
    "git stash": r"drop|clear",
    "git branch": r"-[dD]|--delete",
    "git push": r"-[df]|--delete|--force.*",
}
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=.*", re.DOTALL)
_NESTING = 8


@dataclass
class CommandLine:
    """A command line, and all that it can be seen to run."""

    script: Script
    runs: list[Command] = field(default_factory=list)
    """Its commands, and what they run in turn. This errs towards too many, so it can forbid but never allow."""
    words: list[Word] = field(default_factory=list)
    """Every word that may name a path, in assignments, loops, redirections and nested code too."""
    opaque: bool = False
    """It runs something that the text does not name, as `$tool x` and `… | sh` do."""

    @property
    def deletes(self) -> bool:
        return any(map(deletes, self.runs))


def parse_command_line(text: str, *, bash: bool = True, depth: int = 0) -> CommandLine:
    line = CommandLine(parse(text) if bash else Script(parsed=False))
    line.opaque = not line.script.parsed
    line.words = [*line.script.reads, *line.script.writes, *line.script.listed]
    for command in (*line.script.commands, *(() if line.script.parsed else _guesses(text))):
        line.words += command if command and re.search("[/=]", command[0].text) else command[1:]
        _follow(command, line, depth)
    return line


def program(command: Command) -> str:
    return re.split(r"[/\\]", command[0].text)[-1].lower().removesuffix(".exe")


def runner_length(command: Command) -> int:
    """Return how many words name a runner, as `uv run` does."""
    words = [program(command), *(word.text for word in command[1:2])]
    return next((length for length in (1, 2) if " ".join(words[:length]) in RUNNERS), 0)


def past_options(words: Command) -> Iterator[Command]:
    """Yield the words from the first operand on.

    An option may or may not take a value, so there can be several answers."""
    for position, word in enumerate(words):
        if not (word.text.startswith("-") or ASSIGNMENT.fullmatch(word.text) or re.match(r"[\d.]+\w?$", word.text)):
            yield words[position:]
            if position == 0 or not re.fullmatch(r"--?\w[\w-]*", words[position - 1].text):
                return


def deletes(command: Command) -> bool:
    name = program(command)
    forms = [(name, command), *((f"{name} {rest[0].text}", rest) for rest in past_options(command[1:]))]
    return name in _DELETERS or any(
        re.fullmatch(_DELETING_ARGUMENTS[form], word.text)
        for form, words in forms
        if form in _DELETING_ARGUMENTS
        for word in words
    )


def moves(command: Command) -> bool:
    """Tell whether it takes files from their place, to another name or into an archive."""

    def has(flag: str) -> bool:
        return any(re.fullmatch(flag, word.text) for word in command[1:])

    name = program(command)
    if name in _PACKERS:
        return not has(r"-\w*[cklt]\w*|--(keep|list|stdout|test)")
    return name in _MOVERS or (name == "zip" and has(r"-\w*m\w*|--move")) or (name == "zstd" and has("--rm"))


def _follow(command: Command, line: CommandLine, depth: int) -> None:
    while command and ASSIGNMENT.fullmatch(command[0].text):
        command = command[1:]
    if not command or command in line.runs:
        return
    line.runs.append(command)
    line.opaque |= depth > _NESTING or not command[0].literal
    if depth > _NESTING:
        return
    for inner in _wrapped(command):
        _follow(inner, line, depth + 1)
    for code in _code_given(command, line.script.fed):
        nested = parse_command_line(code.text, depth=depth + 1)
        line.runs += nested.runs
        line.words += nested.words
        line.opaque |= nested.opaque or code.dynamic


def _wrapped(command: Command) -> Iterator[Command]:
    name = program(command)
    if name == "find":
        for start, word in enumerate(command, 1):
            if word.text in ("-exec", "-execdir", "-ok", "-okdir"):
                ends = (end for end in range(start, len(command)) if command[end].text in (";", "+"))
                yield command[start : next(ends, None)]
    elif name == "flock":
        yield from (rest[1:] for rest in past_options(command[1:]))
    elif name == "command" and command[1:2] in ((Word("-v"),), (Word("-V"),)):
        return
    elif length := runner_length(command) or int(name in WRAPPERS):
        yield from past_options(command[length:])


def _code_given(command: Command, fed: Sequence[str]) -> list[Word]:
    """Return the arguments, or the input, that a command runs as shell code."""
    name, arguments = program(command), command[1:]
    operands = [word for word in arguments if not word.text.startswith("-")]
    if name == "eval":
        return [Word(" ".join(word.text for word in arguments), dynamic=any(word.dynamic for word in arguments))]
    if name in ("trap", "watch", "parallel", "alias", "env"):
        return [Word(re.sub(r"^\w+=", "", word.text)) for word in operands if " " in word.text]
    if name in SHELLS | {"su", "flock", "script"} and any(re.fullmatch(r"-\w*c\w*", word.text) for word in arguments):
        return operands
    if name in SHELLS | {"source", "."} and not any(word.literal and word.text != "/dev/stdin" for word in operands):
        return [Word(text) for text in fed] or [Word("", dynamic=True)]
    return []


def _guesses(text: str) -> list[Command]:
    """Return the commands of a line that could not be parsed, going by its punctuation alone."""
    pieces = re.split(r"[;&|\r\n(){}`]|\b(?:do|then|else|if|while)\s", re.sub(r"""\\\n|['"\\]""", "", text))
    return [tuple(map(Word, piece.split())) for piece in pieces]
