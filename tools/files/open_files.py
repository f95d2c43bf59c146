"""Files that Office, WPS or LibreOffice has open. Each keeps a lock file beside such a file, on every system."""

from collections.abc import Iterable
from pathlib import PurePath

from buddy.common.tasks import side_by_side
from buddy.host.base import Host
from buddy.text.i18n import tr

_LOCK_PREFIXES = ("~$", ".~")
_WORD_SUFFIXES = (".doc", ".docx", ".docm", ".dot", ".dotx", ".dotm", ".rtf", ".odt", ".wps")
_MOST_SEARCHED = 5000
"""How many entries of a folder are looked through for lock files."""


def is_lock_file(name: str) -> bool:
    return name.startswith(_LOCK_PREFIXES)


async def question(host: Host, paths: Iterable[PurePath]) -> str:
    """Return the question to ask before these files or folders are changed, or nothing if none is open."""
    for path in paths:
        if found := await _open_file(host, path):
            return tr(
                "{path} seems to be open in Office, WPS or LibreOffice. Save and close it there first, "
                "or saving it later will overwrite this change.",
                path=host.shown(found),
            )
    return ""


async def _open_file(host: Host, path: PurePath) -> PurePath | None:
    if not (entry := await host.stat(path)) or is_lock_file(path.name):
        return None
    if entry.kind != "folder":
        return path if any(await side_by_side(*(_exists(host, lock) for lock in _lock_files(path)))) else None
    inside: set[PurePath] = set()
    async for inner in host.walk(path):
        inside.add(inner.path)
        if len(inside) == _MOST_SEARCHED:
            break
    locked = {file.parent for file in inside if is_lock_file(file.name)}
    return min((file for file in inside if file.parent in locked and inside & {*_lock_files(file)}), default=None)


async def _exists(host: Host, path: PurePath) -> bool:
    try:
        return await host.stat(path) is not None
    except OSError:  # a long name leaves no room for a prefix
        return False


def _lock_files(path: PurePath) -> list[PurePath]:
    """Return where Office, WPS on Linux and macOS, and LibreOffice would each keep the file's lock."""
    names = [f"~${path.name}", f".~{path.name}", f".~lock.{path.name}#"]
    if path.suffix.lower() in _WORD_SUFFIXES and len(path.stem) > 6:  # Word's prefix replaces one or two letters
        names.append(f"~${path.name[min(len(path.stem) - 6, 2) :]}")
    return [path.with_name(name) for name in names]
