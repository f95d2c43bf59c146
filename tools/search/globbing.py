"""The `glob` tool."""

import asyncio
import re
import time
from pathlib import PurePath

from buddy.host import path_normalisation
from buddy.host.base import Host
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Tool, ToolError

from ..files.open_files import is_lock_file
from ..paths import existing, name_for_model
from .file_listing import Found, find_files

_MOST = 400
_SECONDS = 10
_WILDCARD = re.compile(r"[*?\[{]")


class Glob(Arguments):
    pattern: str
    path: str | None = None


async def split_pattern(host: Host, pattern: str, folder: str | None = None) -> tuple[str, str]:
    """The folder that a pattern starts in, and the rest of it. A relative pattern starts from `folder`."""
    if host.system == "Windows":
        pattern = path_normalisation.with_plain_start(pattern)
    base = await host.resolve(folder) if folder else None

    def under(start: str) -> str:
        return str(base / start) if base and not start.startswith("~") else start

    parts = (pattern + "*" if pattern.endswith("/") else pattern).split("/")
    fixed = 0
    # A real folder may have brackets in its name, as "[2024] reports" and "app/[id]" do.
    while fixed < len(parts) - 1 and (
        not _WILDCARD.search(parts[fixed]) or await host.stat(await host.resolve(under("/".join(parts[: fixed + 1]))))
    ):
        fixed += 1
    return under("".join(f"{part}/" for part in parts[:fixed]) or "."), "/".join(parts[fixed:])


async def matching_files(host: Host, top: PurePath, pattern: str) -> Found:
    if (await existing(host, top)).kind != "folder":
        raise ToolError(f"{host.shown(top)} is not a folder.", "bad_arguments")
    found = await find_files(host, top, depth=None if "**" in pattern else pattern.count("/") + 1)
    names = await asyncio.to_thread(names_matching, host, pattern, found.names)
    if "~" not in pattern:  # Office's lock files have the suffix of a document, and are none
        names = [name for name in names if not is_lock_file(name.rpartition("/")[2])]
    return Found(names, found.complete)


async def _preview(call: Call, arguments: Glob) -> Preview:
    top, _ = await split_pattern(call.host, arguments.pattern, arguments.path)
    return Preview(f"{arguments.pattern}  {arguments.path or ''}".rstrip(), reads=[await call.host.resolve(top)])


async def _run(call: Call, arguments: Glob) -> str:
    top, (_, pattern) = call.preview.reads[0], await split_pattern(call.host, arguments.pattern, arguments.path)
    found = await matching_files(call.host, top, pattern)
    names = found.names
    lines = [name_for_model(call.host.shown(top / name)) for name in names[:_MOST]]
    if len(names) > _MOST:
        lines.append(f"[The first {_MOST} of {len(names)} files. Narrow the pattern for the rest.]")
    if not found.complete:
        lines.append("[The folder is too large to search in full. Start the pattern in a smaller one.]")
    deeper = "" if "**" in pattern else " Only **/ looks into subfolders."
    return "\n".join(lines) or f"No files match.{deeper} What .gitignore names is skipped."


def names_matching(host: Host, pattern: str, names: list[str]) -> list[str]:
    import regex
    from wcmatch import glob

    deadline = time.monotonic() + _SECONDS
    try:
        choices, _ = glob.translate(pattern, flags=glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX)
        matches = regex.compile("|".join(choices), regex.IGNORECASE if host.system == "Windows" else 0).fullmatch
        return [
            name
            for name in names
            if name == pattern or matches(name, timeout=max(deadline - time.monotonic(), 0), concurrent=True)
        ]
    except Exception as error:  # wcmatch's own error for too many alternatives is private
        raise ToolError(f"The pattern is too complex ({error}). Use a simpler one.", "bad_arguments") from None


GLOB = Tool("glob", "Find files by pattern, like docs/**/*.md. Honours .gitignore.", Glob, _run, "read", _preview)
