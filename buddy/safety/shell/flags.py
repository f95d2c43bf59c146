"""What flags mean: which spellings are one flag, and which flags run a program or write a file."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from buddy.safety.shell.programs import program
from buddy.safety.shell.words import Command, names

_FORCE, _RECURSIVE = "-f --force", "-r -R --recursive"
_SPELLINGS = {
    **dict.fromkeys(("rm", "cp", "zip"), (_RECURSIVE, _FORCE, "-d --dir", "-a --archive", "-v --verbose")),
    **dict.fromkeys(("chmod", "chown", "chgrp"), ("-R --recursive",)),
    **dict.fromkeys(("mv", "ln", "shred", "docker", "podman", "npm"), (_FORCE, "-s --symbolic", "-g --global")),
    "git": (_FORCE, "-d --delete", "-a --all", "-n --no-verify", "-m --message"),
    "grep": (_RECURSIVE,),
    "rsync": ("-r --recursive", "-a --archive"),
    "sed": ("-i --in-place",),
    "curl": ("-d --data", "-F --form", "-T --upload-file", "-X --request", "-o --output", "-k --insecure"),
}

_ACTING_ANYWHERE = re.compile(
    r"--?(\w+-)*(exec|execute|command|cmd|program|pager|editor|shell|script|plugin|require|eval|hook"
    r"|out|output|outfile|outdir|(out|output|log|report|target)-(file|dir|directory|path)|in-?place|write|fix)"
)
"""Names that mean running or writing in most programs."""
_ACTING = {
    "rg": "--pre --hostname-bin",
    "sort": "--output --compress-program",
    "tree": "-R",
    "file": "-C --compile",
    "less": "-O --log-file --LOG-FILE",
    "man": "-P -H -C --pager --html --config-file",
    "zip": "-T -O --unzip-command --output-file",
    "unzip": "-d",
    "yq": "-i -s --split-exp",
    "git": "--output --output-directory --ext-diff --upload-pack --receive-pack --exec --template --config",
    "git grep": "-O --open-files-in-pager",
    **dict.fromkeys(("git archive", "git format-patch"), "-o"),
    "git clone": "-u -c",
    "git difftool": "-x -t --extcmd --tool",
    "git mergetool": "-t --tool",
    "go": "-toolexec -vettool -ldflags -coverprofile -cpuprofile -memprofile -trace",
    "cargo": "--config -Z",
    "make": "-f -E -C --file --makefile --eval --directory",
    "npm": "--script-shell --node-options --prefix",
    "pytest": "-p -c --basetemp --junitxml --junit-xml --debug --override-ini --pdbcls",
    "pandoc": "-F -L -d --filter --lua-filter --pdf-engine --defaults --extract-media --log",
    **dict.fromkeys(("gcc", "g++", "cc", "clang"), "-wrapper -fplugin -B"),
}
_O_IS_HARMLESS = names("df egrep fgrep git grep jq kubectl ls lsblk ps rg ss uname")
"""In the others, `-o` is taken to name a file to write."""


def flags_of(name: str, arguments: Sequence[str]) -> set[str]:
    """Return the flags among a program's arguments, each in one spelling."""
    groups = [group.split() for group in _SPELLINGS.get(name, ())]
    return {
        next((group[0] for group in groups if any(_stands_for(flag, known) for known in group)), flag)
        for argument in arguments
        for flag in _flags_in(argument)
    }


def runs_or_writes(command: Command) -> bool:
    """Tell whether it has a flag that runs a program or writes a file, or a word that could turn out to be one."""
    # Any word may be the real program, as in `uv run pytest`.
    programs = {program(command[start:]) for start in range(len(command))}
    programs |= {f"git {name}" for name in programs if "git" in programs}
    known = [flag for name in programs for flag in _ACTING.get(name, "").split()]
    unknown = (w for before, w in pairwise(command) if w.dynamic and before.text not in ("-m", "--message"))
    if known and any(word.text.startswith(("$", "`", "{", "-")) for word in unknown):
        return True
    if program(command) not in _O_IS_HARMLESS:
        known.append("-o")
    for word in command[1:]:
        whole = word.text.partition("=")[0]
        if _ACTING_ANYWHERE.fullmatch(whole) and not whole.startswith("--no-"):
            return True
        given = [whole] if program(command) == "go" else [whole, *_flags_in(word.text)]  # its flags are words
        if any(_stands_for(flag, acting) for flag in given for acting in known):
            return True
    return False


def _flags_in(argument: str) -> Iterator[str]:
    """Yield the flags in one argument. `-rf` holds two."""
    name = argument.partition("=")[0]
    if name.startswith("--"):
        yield name
    elif name.startswith("-"):
        yield from (f"-{letter}" for letter in name[1:])


def _stands_for(flag: str, known: str) -> bool:
    """Tell whether an argument means a flag. Most programs take the start of a long flag for the whole."""
    return flag == known or (flag.startswith("--") and len(flag) > 2 and known.startswith(flag))
