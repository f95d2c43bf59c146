"""A model of the disk that reads it as needed and never writes to it. Undo is tried out on this."""

import contextlib
import os
import stat
from functools import cached_property
from pathlib import PurePath

from buddy.undo.blob_store import BlobStore
from buddy.undo.versions import Version, look, same, save


class Node:
    """A file, link or folder. Links are never followed."""

    def __init__(self, origin: str, found: Version, parent: "Node | None" = None, name: str = "") -> None:
        self.origin = origin
        """Its path on disk, or nothing if it is yet to be made."""
        self.found = found
        """What is on disk. A file's content is filled in once it has been read."""
        self.wanted = None if origin else found
        self.copy = ""
        self.parent, self.name = parent, name
        self._home = parent, name

    @property
    def version(self) -> Version:
        return self.wanted or self.found

    @property
    def path(self) -> str:
        """Where it is in the model, or nothing if it was removed."""
        if self.parent is None:
            return "" if self._home[0] or not self.origin else self.origin
        return (folder := self.parent.path) and os.path.join(folder, self.name)

    @property
    def moved(self) -> bool:
        return (self.parent, self.name) != self._home

    @cached_property
    def children(self) -> dict[str, "Node | None"]:
        """By name. None for one that has not been looked at."""
        with contextlib.suppress(OSError):
            return dict.fromkeys(os.listdir(self.origin)) if self.origin else {}
        return {}

    @cached_property
    def _on_disk(self) -> frozenset[str]:
        return frozenset(self.children)

    def child(self, name: str) -> "Node | None":
        if not self.version.is_folder:
            return None
        if name not in self._on_disk and name not in self.children and self.origin:
            # The disk may ignore case, or the folder may not be listed.
            if not os.path.lexists(os.path.join(self.origin, name)):
                return None
            name = next((other for other in self._on_disk if other.casefold() == name.casefold()), name)
            if name not in self._on_disk:
                self.children[name] = None
                self._on_disk |= {name}
        if name in self.children and self.children[name] is None:
            self.children[name] = _read(os.path.join(self.origin, name), self, name)
        return self.children.get(name)

    def move(self, parent: "Node | None", name: str = "") -> None:
        if self.parent:
            del self.parent.children[self.name]
        self.parent, self.name = parent, name
        if parent:
            parent.child(name)  # lists it before it changes
            parent.children[name] = self

    def holds(self, version: Version, blobs: BlobStore) -> bool:
        """Tell whether it is that version. One folder is as good as another."""
        if self.version.is_folder or version.is_folder:
            return self.version.is_folder and version.is_folder
        if not self.wanted and self.found.content is None and version.is_file and version.content is not None:
            if self.found.stamp == version.stamp:
                self.found = version
            elif self.found.size == version.size:
                self.found = Version(self.found.stamp, save(self.origin, self.found.stamp, blobs).content)
        return same(self.version, version)


class Tree:
    def __init__(self) -> None:
        self._roots: dict[str, Node | None] = {}

    def find(self, path: str) -> Node | None:
        root, *names = PurePath(path).parts
        if root not in self._roots:
            self._roots[root] = _read(root, None, "")
        node = self._roots[root]
        for name in names:
            node = node and node.child(name)
        return node


def _read(path: str, parent: Node | None, name: str) -> Node | None:
    if (stamp := look(path)) is None:
        return None
    content = os.readlink(path) if stat.S_ISLNK(stamp[0]) else "" if stat.S_ISDIR(stamp[0]) else None
    return Node(path, Version(stamp, content), parent, name)
