"""This computer's files. Everything here blocks."""

import contextlib
import errno
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Literal

from buddy.common import system
from buddy.host import path_normalisation
from buddy.host.base import Entry
from buddy.host.locked_files import refuse_held

_KINDS: dict[int, Literal["file", "folder", "link", "special"]] = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "folder",
    stat.S_IFLNK: "link",
}
_INVALID_NAME = 123
"""Windows' error for a name that no file can have, such as one with a wildcard."""


def resolve(workspace: PurePath, path: str | PurePath, follow: bool) -> Path:
    if "\0" in str(path):
        raise OSError(errno.EINVAL, "A path cannot contain a NUL character")
    start, text = Path(workspace), os.path.expanduser(path)
    path_normalisation.refuse_streams(start, text)
    whole = path_normalisation.join(start, text)
    # On Windows the last name too may be a short one, or in another case, and only the real path tells.
    if follow or whole.name in ("", "..") or (sys.platform == "win32" and _kind(whole) in ("file", "folder")):
        return path_normalisation.join(start, os.path.realpath(whole))
    return path_normalisation.join(start, os.path.realpath(whole.parent)) / whole.name


def link_target(path: PurePath) -> PurePath | None:
    """Return the path that a link names, without looking at it, or None if `path` is no link."""
    try:
        return path_normalisation.join(path.parent, os.readlink(path))
    except (OSError, ValueError):
        return None


def entry_at(path: PurePath) -> Entry | None:
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        if getattr(error, "winerror", None) == _INVALID_NAME:
            return None
        raise
    kind = stat.S_IFLNK if system.is_junction(found) else stat.S_IFMT(found.st_mode)
    return Entry(path, _KINDS.get(kind, "special"), found.st_size, found.st_mtime)


def entries(folder: PurePath) -> list[Entry]:
    return [entry for name in sorted(os.listdir(folder)) if (entry := entry_at(folder / name))]


def read(path: PurePath, offset: int, limit: int | None) -> bytes:
    _require_regular(path, os.stat(path))  # merely opening a device can have effects
    with (
        _naming_the_holder(path),
        open(path, "rb", opener=lambda name, flags: os.open(name, flags | system.NON_BLOCKING)) as file,
    ):
        found = os.fstat(file.fileno())
        _require_regular(path, found)
        file.seek(offset)
        if limit is not None and found.st_size:  # Python sets aside the whole limit before it reads
            limit = min(limit, max(found.st_size - offset, 0) + 65536)
        return file.read(limit) or b""


def write(path: PurePath, data: bytes) -> None:
    path_normalisation.refuse_bad_name(path)
    target = Path(os.path.realpath(path))
    try:
        old = target.stat()
    except FileNotFoundError:
        target.parent.mkdir(parents=True, exist_ok=True)
        _replace(target, data, None)
        return
    _require_regular(path, old)
    if not os.access(target, os.W_OK):
        raise _error(errno.EACCES, path)
    if old.st_nlink == 1:
        try:
            _replace(target, data, old)
            return
        except OSError as error:  # its rights cannot be kept, the folder is read-only, or the file is a mount
            if error.errno not in (errno.EPERM, errno.EACCES, errno.EBUSY, errno.EROFS):
                raise
    with _naming_the_holder(target):
        _overwrite(target, data)


def move(source: PurePath, target: PurePath) -> None:
    found = os.lstat(source)
    path_normalisation.refuse_bad_name(target)
    if (respelling := os.path.lexists(target)) and not differs_only_in_case(source, target):
        raise _error(errno.EEXIST, target)
    if stat.S_ISDIR(found.st_mode) and source in target.parents:
        raise OSError(errno.EINVAL, "A folder cannot move into itself", str(source))
    require_free(source)
    os.makedirs(target.parent, exist_ok=True)
    try:
        os.rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _move_by_copying(source, target)
    if respelling and target.name not in os.listdir(target.parent):  # some file systems see nothing to do
        os.rename(source, detour := f"{target}.{secrets.token_hex(4)}")
        os.rename(detour, target)


def remove(path: PurePath) -> None:
    require_free(path)
    if sys.platform == "win32":
        for inner in _tree(path):
            if _kind(inner) != "link" and not os.lstat(inner).st_mode & stat.S_IWRITE:
                os.chmod(inner, stat.S_IWRITE)  # Windows will not delete what is read-only
    if _kind(path) == "folder":
        shutil.rmtree(path)
    else:
        os.unlink(path)


def require_free(path: PurePath) -> None:
    """Fail before anything has changed if another program holds it, or anything in it."""
    if sys.platform == "win32":
        refuse_held(_tree(path))


def _kind(path: PurePath) -> str | None:
    return entry.kind if (entry := entry_at(path)) else None


def _tree(top: PurePath) -> Iterator[PurePath]:
    """Yield a path and all that it holds, never following links."""
    yield top
    if _kind(top) == "folder":
        for name in os.listdir(top):
            yield from _tree(top / name)


def _move_by_copying(source: PurePath, target: PurePath) -> None:
    """Move a path to another disk. `shutil.move` would fail on a read-only file, after it had copied it."""
    if _kind(source) == "folder":
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target, follow_symlinks=False)
    remove(source)


@contextlib.contextmanager
def _naming_the_holder(path: PurePath) -> Iterator[None]:
    """Turn a refusal into an error that says that the file is in use.

    Windows says only "Permission denied" of a file that another program holds."""
    try:
        yield
    except PermissionError:
        refuse_held([path])
        raise


def _replace(target: Path, data: bytes, old: os.stat_result | None) -> None:
    """Write a draft beside the target and rename it over, so that a reader sees all of one or all of the other."""
    draft = target.with_name(f".buddy-{secrets.token_hex(6)}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)) as file:
            if old:
                system.copy_access_list(target, draft)  # first, so that the content is never open to more people
            file.write(data)
            file.flush()
            if old:
                os.fsync(file.fileno())
        if old:
            system.copy_owner(old, draft)
            with contextlib.suppress(OSError):  # some file systems have no modes
                shutil.copystat(target, draft)
                os.utime(draft)
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _overwrite(target: Path, data: bytes) -> None:
    """Write into the file itself, which its other names share. It grows first, so a full disk costs no old byte."""
    with open(target, "r+b", buffering=0) as file:

        def put(offset: int, content: bytes) -> None:
            file.seek(offset)
            rest = memoryview(content)
            while rest:
                rest = rest[file.write(rest) :]

        old = file.readall()
        try:
            put(len(old), data[len(old) :])
            put(0, data[: len(old)])
        except OSError:
            file.truncate(len(old))
            put(0, old)
            raise
        file.truncate(len(data))
        os.fsync(file.fileno())


def differs_only_in_case(source: PurePath, target: PurePath) -> bool:
    """Tell whether `target` exists only because the file system takes it for another spelling of `source`."""
    return str(source).casefold() == str(target).casefold() and target.name not in os.listdir(target.parent)


def _require_regular(path: PurePath, found: os.stat_result) -> None:
    if stat.S_ISDIR(found.st_mode):
        raise _error(errno.EISDIR, path)
    if not stat.S_ISREG(found.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", str(path))


def _error(number: int, path: PurePath) -> OSError:
    return OSError(number, os.strerror(number), str(path))
