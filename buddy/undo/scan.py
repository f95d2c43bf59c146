"""Looks at what a call may change, and decides how much of it undo can cover."""

import contextlib
import os
import stat
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from buddy.common import system
from buddy.host.gitignore import parse_gitignore
from buddy.host.sensitive import is_secret_name
from buddy.undo.change_times import change_times
from buddy.undo.versions import Snapshot, Stamp, changed_at, look, stamp_of

MOST_ENTRIES = 100_000
CACHES = frozenset({"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"})
UNREMARKED = CACHES | {".git", ".hg", ".svn"}
"""Folders that undo passes over without a word: the user's version control, and caches."""
_IGNORED = UNREMARKED | {"node_modules", ".venv", ".tox"}
_LARGEST_UNNAMED = 100_000_000

Gap = Literal["ignored", "big", "secret", "unreadable", "renamed"]


@dataclass
class Scope:
    tree: str = ""
    """The workspace, if anything in it may change."""
    named: list[str] = field(default_factory=list)
    """Paths that the call says it will change. They are covered whole, whatever git thinks of them."""
    parents: list[str] = field(default_factory=list)
    """Folders that it may have to create for what it writes."""
    moves: list[tuple[str, str]] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    """Paths that a command may rename from or to. They are only looked at, which is enough to rename them back."""

    @property
    def paths(self) -> list[str]:
        """All that it names."""
        return [*self.named, *(path for move in self.moves for path in move)]


class Survey:
    """Reads no file. With `before`, it looks at the same places as that snapshot did, whatever .gitignore now says."""

    def __init__(self, scope: Scope, blobs: Path, before: Snapshot | None = None) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.gaps: dict[str, Gap] = {}
        self.huge = False
        self._root, self._home, self._before = scope.tree, str(blobs.parent.parent), before
        self._rules: dict[str, bytes] = {}
        self._real_path: Callable[[str], str] = cache(os.path.realpath)
        self._passed_over = {v.stamp[:4] for v in (before or {}).values() if v.content is None}
        if scope.tree:
            self._walk(scope.tree, self._enters, self.stamps)
            if before is None and len(self.stamps) > MOST_ENTRIES:
                self.huge, self.stamps, self.gaps = True, {}, {}
        self._named: dict[str, Stamp] = {}
        for path in scope.named:
            self._add_named(path)
        self.stamps |= self._named | {path: stamp for path in scope.parents if (stamp := self._look(path))}
        for path in scope.renamed:
            if path not in self.stamps and (stamp := self._look(path)):
                self.stamps[path] = stamp
                if stat.S_ISDIR(stamp[0]):
                    self.gaps[path] = "renamed"

    def leave_out(self, known: Snapshot, budget: int) -> list[str]:
        """Add the files that will not be saved to the gaps, and give the paths that `known` does not vouch for."""
        fresh = [
            path
            for path, stamp in self.stamps.items()
            if (version := known.get(path)) is None or version.stamp != stamp or version.content is None
        ]
        candidates = self.stamps if self._before is None else {path: self.stamps[path] for path in fresh}
        for path in fresh:
            if path not in self._named and stat.S_ISREG(self.stamps[path][0]) and path not in self.gaps:
                saved = path in known and known[path].content is not None
                if path in known and self._before is not None and known[path].stamp == self.stamps[path]:
                    self.gaps[path] = "big"
                elif not saved and is_secret_name(os.path.basename(path)):
                    self.gaps[path] = "secret"
                elif self.stamps[path][1] > _LARGEST_UNNAMED:
                    self.gaps[path] = "big"
        if sum(stamp[1] for stamp in candidates.values()) > budget:
            files = [path for path, stamp in candidates.items() if stat.S_ISREG(stamp[0]) and path not in self.gaps]
            for path in sorted(files, key=lambda path: (path not in self._named, self.stamps[path][1])):
                if self.stamps[path][1] > budget:
                    self.gaps[path] = "big"
                else:
                    budget -= self.stamps[path][1]
        return fresh

    def _look(self, path: str) -> Stamp | None:
        """Return a path's stamp, or None.

        Nothing is at a path once a folder above it has become a link: what shows through has a path of its own.

        The same goes for a name that is now written in another case, which the real path tells on Windows."""
        folder = os.path.dirname(path)
        if sys.platform == "win32" and path != (real := self._real_path(path)) and path.lower() == real.lower():
            return None
        return look(path) if self._real_path(folder) == folder else None

    def _add_named(self, path: str) -> None:
        if (stamp := self._look(path)) is None:
            return
        found = {path: stamp}
        if stat.S_ISDIR(stamp[0]):
            self.gaps = {gap: why for gap, why in self.gaps.items() if not (gap + os.sep).startswith(path + os.sep)}
            self._walk(path, lambda inner, _: inner != self._home and len(found) <= MOST_ENTRIES, found)
        self._named |= found

    def _walk(self, root: str, enters: Callable[[str, Stamp], bool], found: dict[str, Stamp]) -> None:
        folders = [root]
        while folders:
            folder, inner = folders.pop(), []
            try:
                with os.scandir(folder) as entries:
                    for entry in entries:
                        try:
                            found[entry.path] = stamp_of(entry.stat(follow_symlinks=False))
                        except FileNotFoundError:
                            continue
                        if not entry.is_dir(follow_symlinks=False):
                            continue
                        if system.is_junction(entry.stat(follow_symlinks=False)):  # it leads to another folder
                            self.gaps[entry.path] = "ignored"
                        else:
                            inner.append(entry.path)
            except OSError:
                self.gaps[folder] = "unreadable"
            for name, changed in change_times(folder):
                if (path := os.path.join(folder, name)) in found:
                    found[path] = changed_at(found[path], changed)
            if inner and (ignore_file := os.path.join(folder, ".gitignore")) in found:
                self._read_rules(folder, ignore_file)
            for path in inner:
                if enters(path, found[path]):
                    folders.append(path)
                else:
                    self.gaps[path] = "big" if len(found) > MOST_ENTRIES else "ignored"

    def _enters(self, folder: str, stamp: Stamp) -> bool:
        if self._before and (earlier := self._before.get(folder)) and earlier.is_folder:
            return earlier.content is not None
        if folder == self._home or len(self.stamps) > MOST_ENTRIES or stamp[:4] in self._passed_over:
            return False
        return os.path.basename(folder) not in _IGNORED and not self._git_ignores(folder)

    def _git_ignores(self, folder: str) -> bool:
        parent = folder
        while self._rules and parent != self._root:
            parent = os.path.dirname(parent)
            if rules := self._rules.get(parent):
                verdict = _verdict(rules, folder[len(parent) + 1 :])
                if verdict is not None:
                    return verdict
        return False

    def _read_rules(self, folder: str, path: str) -> None:
        with contextlib.suppress(OSError):
            if os.path.isfile(path):
                self._rules[folder] = Path(path).read_bytes()


@lru_cache(maxsize=10_000)
def _verdict(rules: bytes, folder: str) -> bool | None:
    """Tell whether a .gitignore ignores a folder below it, or None if it does not say."""
    return parse_gitignore(rules).check_file(folder.replace(os.sep, "/") + "/").include
