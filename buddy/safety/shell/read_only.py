"""Commands that plainly only read the workspace. A program or a flag that is not listed here is not one."""

import re
from pathlib import PurePath

from buddy.safety.paths import PathBoundaries
from buddy.safety.shell.recursion import may_hold, names_a_path
from buddy.safety.shell.targets import Targets
from buddy.safety.shell.words import Command

_SEARCH = r"[ABCem]?\d*|--(count|files-with-matches|fixed-strings|ignore-case|line-number|color=\w+)"
_HISTORY = (
    r"-\d+|-[npsuw]\d*|-U\d+|--(all|cached|staged|check|decorate|follow|graph|name-only|name-status|no-color|no-merges"
    r"|numstat|oneline|reverse|shortstat|stat|summary|(after|author|before|date|grep|max-count|since|until)(=.*)?"
    r"|(format|pretty)=(?!.*%G).*)"
)
_FLAGS = {
    **dict.fromkeys(("basename", "cd", "cmp", "dirname", "false", "pwd", "realpath", "true", "which", "whoami"), ""),
    **dict.fromkeys(("md5sum", "sha1sum", "sha256sum"), ""),
    **dict.fromkeys(("head", "tail"), r"-[qv]*[cn]?[+-]?\d*|--(bytes|lines)=[+-]?\d+"),
    "cat": r"-[AETbensv]+",
    "cut": r"-[bcf][\d,-]*|-d.?|-s",
    "date": r"-[uR]|-I\w*",
    "df": r"-[HTPhik]+",
    "diff": r"-[BNabiqsuwy]+|-U\d*",
    "du": r"-[achkmsx]*d?\d*|--max-depth=\d+",
    "echo": r".*",
    "file": r"-[bi]+|--mime(-type|-encoding)?",
    "find": r"-(a|and|or?|not|empty|i?(name|path|regex)|type|size|m(ax|in)depth|mmin|mtime|print0?|prune|\d+\w?)",
    "grep": rf"-[EFHILPchilnoqrsvwx]*{_SEARCH}|--(include|exclude|exclude-dir)=.*",
    "ls": r"-[1AFRSadhilnprst]+|--color(=\w+)?",
    "nl": r"-b[at]",
    "rg": rf"-[FHNPSchilnoqsvwx]*{_SEARCH}|-t\w*|--files|--type",
    "sed": r"-n",
    "sort": r"-[Vbfghnrsu]+|-k[\d,.nr]*|-t.?",
    "stat": r"-c|--format=.*",
    "tr": r"-[cds]+",
    "tree": r"-[adfhL]+",
    "uname": r"-[amrs]+",
    "uniq": r"-[cdiu]+",
    "wc": r"-[Lclmw]+",
    "git blame": r"-[sw]|-L[\d,]*",
    "git branch": r"-[arv]+|--(all|list|show-current)",
    "git diff": _HISTORY,
    "git log": _HISTORY,
    "git ls-files": r"-[cdmo]+|--(cached|exclude-standard|modified|others)",
    "git rev-parse": r"--(abbrev-ref|short|show-toplevel|is-inside-work-tree)",
    "git show": _HISTORY,
    "git status": r"-[bs]+|-u\w*|--(branch|porcelain|short)",
}
_OPERANDS = {"date": r"(\+.*)?", "git branch": "", "sed": r"\d+(,(\d+|\$))?p(\0.*)?", "uniq": r"[^\0*?\[]*"}
"""For programs whose operands can make them write: what those must look like, joined by NUL."""


def only_reads(command: Command) -> bool:
    """Tell whether a command only reads, going by its program and flags alone."""
    name, arguments = _split(command)
    if name not in _FLAGS or any(word.dynamic for word in command):
        return False
    flags = [text for text in arguments if text.startswith("-") and text != "--"]
    operands = "\0".join(text for text in arguments if not text.startswith("-"))
    return all(re.fullmatch(_FLAGS[name], flag) for flag in flags) and bool(
        re.fullmatch(_OPERANDS.get(name, ".*"), operands, re.DOTALL)
    )


async def is_read_only(command: Command, targets: Targets, bounds: PathBoundaries) -> bool:
    """Tell whether it only reads, and nothing that is outside the workspace, secret or denied."""
    folders = await targets.folders()
    if not only_reads(command) or folders is None or any(map(bounds.is_outside, folders)):
        return False
    name, arguments = _split(command)
    searches = name == "rg" or (name == "grep" and any(re.match(r"-\w*r", text) for text in arguments))
    for folder in folders:
        if name.startswith("git ") and await _in_bare_repository(folder, targets):
            return False
        if bounds.denied and _prints_tracked_files(name, arguments):
            return False
        words = [] if name == "echo" else [*command[1:], *targets.line.script.reads]
        if any("[:" in word.pattern for word in words):
            return False
        paths = [path for word in words for path in await targets.paths(word, folder)]
        found = [entry for path in paths if (entry := await targets.entry(path))]
        # A wildcard can expand to a name that the program takes for a flag.
        if any(bounds.is_outside(e.path) or bounds.is_secret(e.path) or e.path.name.startswith("-") for e in found):
            return False
        inner = [entry.path for entry in found if entry.kind == "folder"]
        if name == "diff" and inner:
            return False
        searched = inner if names_a_path(arguments) else [folder, *inner]
        if searches and await may_hold(searched, targets, bounds.is_private, hidden=name == "grep"):
            return False
    return True


def _split(command: Command) -> tuple[str, list[str]]:
    words = [word.text for word in command]
    length = 2 if words[0] == "git" else 1
    return ("" if " " in words[0] else " ".join(words[:length])), words[length:]


def _prints_tracked_files(name: str, arguments: list[str]) -> bool:
    return name in ("git diff", "git show") or (name == "git log" and any(re.match("-[puU]", a) for a in arguments))


async def _in_bare_repository(folder: PurePath, targets: Targets) -> bool:
    """Tell whether a folder may be in a bare repository.

    Git would obey its `config`, which is an ordinary file that the model can write, and which can name programs."""
    return any([await targets.entry(parent / "HEAD") for parent in (folder, *folder.parents)])
