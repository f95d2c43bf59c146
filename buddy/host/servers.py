"""Paths on other computers, such as `\\\\server\\share`.

Windows signs in to a server as soon as a program looks at one of its paths, and so hands it the hash of the user's
password. A call that has not been approved must therefore not look."""

import contextlib
import errno
import ntpath
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from pathlib import PurePath

_MOST_LINKS = 64

_judging = ContextVar("judging", default=False)


class ServerNotApproved(OSError):
    def __init__(self, path: PurePath) -> None:
        super().__init__(errno.EACCES, "Its server is not contacted before the call is approved", str(path))
        self.path = path


@contextlib.contextmanager
def before_approval() -> Iterator[None]:
    """Keep hosts from contacting new servers for the length of the block, in which a call is previewed or judged."""
    token = _judging.set(True)
    try:
        yield
    finally:
        _judging.reset(token)


def server_of(path: PurePath) -> str:
    """Return the start of a network path that names its computer, in lower case. It is empty for any other path."""
    return "\\".join(path.drive.lower().split("\\")[:3]) if path.drive.startswith("\\\\") else ""


class Servers:
    """The servers that a host may contact: those of the user's own folders, and those of approved calls."""

    def __init__(self, known: Iterable[PurePath] = ()) -> None:
        self._approved = {"", *map(server_of, known)}

    def approve(self, path: PurePath) -> None:
        self._approved.add(server_of(path))

    def is_new(self, path: PurePath) -> bool:
        return server_of(path) not in self._approved

    def check(self, path: PurePath) -> None:
        """Raise ServerNotApproved if the path must not be looked at yet."""
        if _judging.get() and self.is_new(path):
            raise ServerNotApproved(path)

    def by_name_alone(self, path: PurePath) -> PurePath | None:
        """Return the path without its `..` if it must not be looked at yet, and otherwise None."""
        return type(path)(ntpath.normpath(path)) if _judging.get() and self.is_new(path) else None

    def behind_links(self, path: PurePath, read_link: Callable[[PurePath], PurePath | None]) -> PurePath | None:
        """Return where the links in a path lead, if that must not be looked at yet, and otherwise None.

        `read_link` gives a link's target without following it, and None for any other path."""
        for _ in range(_MOST_LINKS if _judging.get() else 0):
            path = type(path)(ntpath.normpath(path))
            for start in (*reversed(path.parents), path):
                if target := read_link(start):
                    path = target / path.relative_to(start)
                    break
            else:
                return None
            if unseen := self.by_name_alone(path):
                return unseen
        return None
