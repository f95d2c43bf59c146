"""How a tool call looks in an editor: its icon, its output and its diff."""

import re
from pathlib import PurePath
from typing import Any

from acp import schema

from buddy.text.plain import printable

_KINDS: dict[schema.ToolKind, tuple[str, ...]] = {
    "read": ("read_file", "list_dir"),
    "search": ("glob", "grep", "search_knowledge"),
    "edit": ("write_file", "edit_file", "edit_document"),
    "move": ("move_files",),
    "delete": ("delete_file",),
    "execute": ("shell", "run_code", "terminal"),
    "think": ("todo", "subagent"),
    "fetch": ("web_fetch",),
}
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")


def kind_of(tool: str) -> schema.ToolKind:
    return next((kind for kind, tools in _KINDS.items() if tool in tools), "other")


def verbatim(text: str) -> schema.ContentToolCallContent:
    """Wrap text to be shown as it is.

    Editors render text as Markdown, so it goes in a fence that nothing inside can close."""
    text = printable(text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    block = schema.TextContentBlock(text=f"{fence}\n{text.rstrip()}\n{fence}")
    return schema.ContentToolCallContent(content=block)


def diffs(folder: PurePath, unified: str) -> list[Any]:
    """Return each hunk as an old and a new text.

    What is not a whole diff, such as a shortened one, is shown as it is."""
    hunks: list[Any] = []
    path, is_new = "", False
    lines = iter(unified.removesuffix("\n").split("\n") if unified else ())
    for line in lines:
        if line.startswith(("--- ", "+++ ")):
            name = re.sub("^[ab]/", "", line[4:])
            path = path if name == "/dev/null" else name
            is_new = name == "/dev/null" if line[0] == "-" else is_new
        elif path and (hunk := _HUNK.match(line)):
            old: list[str] = []
            new: list[str] = []
            while len(old) < int(hunk[1] or 1) or len(new) < int(hunk[2] or 1):
                if not (change := next(lines, "")).startswith((" ", "-", "+", "\\")):
                    return [verbatim(unified)]
                old += [change[1:] + "\n"] * (change[0] in " -")
                new += [change[1:] + "\n"] * (change[0] in " +")
            hunks.append(
                schema.FileEditToolCallContent(
                    path=str(folder / path),
                    old_text=None if is_new else "".join(old),
                    new_text="".join(new),
                )
            )
        elif not line.startswith("\\ No newline"):
            return [verbatim(unified)]
    return hunks
