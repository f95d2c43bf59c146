"""The narrowest useful pattern for a command: what "always" offers."""

import re
import shlex

from buddy.safety.shell.flags import runs_or_writes
from buddy.safety.shell.programs import ASSIGNMENT, SHELLS, WRAPPERS, deletes, past_options, program, runner_length
from buddy.safety.shell.words import Command, names

_INTERPRETER = re.compile(
    r"(python|pypy|py|ipython|node|nodejs|tsx|ts-node|ruby|perl|php|lua|luajit|rscript|r|julia|tclsh|java|osascript"
    r"|pwsh|powershell|cmd|sqlite|duckdb|psql|mysql|mongosh|redis-cli|expect|source|\.)[\d.]*w?"
)
_INLINE_CODE = ("-c", "-e", "--version", "-V")
_ONE_SUBCOMMAND = names(
    "apt apt-get brew bun bundle cargo composer conda deno dnf docker dotnet gem git go gradle gradlew hatch helm hg"
    " just kubectl make mvn npm pdm pip pip3 pipenv pipx pixi pnpm podman poetry rustup svn systemctl terraform uv yarn"
)
_SUBCOMMANDS = {
    **dict.fromkeys(_ONE_SUBCOMMAND, 1),
    **dict.fromkeys(("aws", "az", "gcloud", "gh", "bun run", "npm run", "pnpm run", "yarn run", "uv pip"), 2),
    **dict.fromkeys(("docker compose", "docker container", "docker image", "docker volume", "uv tool"), 2),
}
"""How many words after the program say what it will do."""
_EXACT_PROGRAMS = WRAPPERS | names(
    "alias awk buddy cd chmod chown cp crontab curl dd declare eval export fd find gawk install kill killall ln local"
    " mv nc pkill printf pushd read readonly rsync scp sed set ssh su tar tee test trap typeset unset wget"
)
_EXACT_SUBCOMMANDS = names(
    "autoremove bisect branch checkout clean config delete destroy down eval exec filter-branch gc prune purge push"
    " rebase reflog remote remove reset rm rmi run stash submodule switch tag uninstall update-ref worktree x"
)
"""With other arguments, these delete or overwrite things, send them away or run anything at all. And after any `cd`,
an exact `rm -r build` would reach any folder."""


def pattern_for(command: Command) -> str | None:
    """Return the pattern to offer for a command. That is None if no pattern would be both safe and of use."""
    length = _prefix_length(command)
    if length and runs_or_writes(command):
        length = None
    words = command[:length]
    if length == 0 or not all(word.literal and word.text.isprintable() and "*" not in word.text for word in words):
        return None
    quoted = (word.text if re.fullmatch(r"[^\s'\"\\]+", word.text) else shlex.quote(word.text) for word in words)
    return " ".join(quoted) + ("" if length is None else " *")


def _prefix_length(command: Command) -> int | None:
    """Return how many words to keep before a wildcard: None for all of them and no wildcard, 0 for no pattern at
    all."""
    if not command or command[0].text.startswith("-") or deletes(command):
        return None
    name, arguments = program(command), [word.text for word in command[1:]]
    if ASSIGNMENT.fullmatch(command[0].text):
        return _after(1, command)
    if length := runner_length(command):
        return _after(length, command)
    if name in SHELLS or _INTERPRETER.fullmatch(name):
        return _script_length(command)
    if name in WRAPPERS and 0 in map(_prefix_length, past_options(command[1:])):
        return 0
    if name in _EXACT_PROGRAMS or name.startswith("mkfs"):
        return None
    count = _SUBCOMMANDS.get(" ".join([name, *arguments[:1]]), _SUBCOMMANDS.get(name, 0))
    subcommands = arguments[:count]
    if len(subcommands) < count or any(word.startswith("-") for word in subcommands):
        return None
    return None if count and subcommands[-1] in _EXACT_SUBCOMMANDS else 1 + count


def _script_length(command: Command) -> int | None:
    first = command[1].text if command[1:] else "-"
    if first == "-m":
        return _after(2, command)
    if first in _INLINE_CODE:
        return None
    if first.startswith(("-", "/dev/")):  # it may take its code from stdin, which a rule does not see
        return 0
    return 2 if re.search(r"\.(py|[cm]?[jt]s|rb|pl|php|lua|R|jl|sh|ps1)$", first) else None


def _after(skipped: int, command: Command) -> int | None:
    length = _prefix_length(command[skipped:])
    return length and skipped + length
