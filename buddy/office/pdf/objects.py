"""Small steps on pypdf's objects."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject


def entry(dictionary: Any, key: str) -> Any:
    """Return a dictionary's value, or None. pypdf's get() leaves references unresolved."""
    return (dictionary[key] or None) if isinstance(dictionary, dict) and key in dictionary else None


def listed(dictionary: Any, key: str) -> list[Any]:
    """Return the items of an array as they are stored, or the single item that a PDF may have in its place."""
    if not isinstance(dictionary, dict) or key not in dictionary:
        return []
    return list(dictionary[key]) if isinstance(dictionary[key], list) else [dict.get(dictionary, key)]


def ensure(dictionary: Any, key: str) -> Any:
    """Return the dictionary under a key, which is made if it is missing."""
    if key not in dictionary or not isinstance(dictionary[key], dict):
        dictionary[NameObject(key)] = DictionaryObject()
    return dictionary[key]


def extend(dictionary: Any, key: str, items: Iterable[Any]) -> None:
    if joined := [*listed(dictionary, key), *items]:
        dictionary[NameObject(key)] = ArrayObject(joined)


def tree_items(tree: Any, key: str) -> Iterator[tuple[Any, Any]]:
    """Yield the keys and values of a name tree or a number tree, whose `key` is "/Names" or "/Nums"."""
    waiting, seen = [tree], set()
    while waiting:
        if id(node := waiting.pop()) not in seen:
            seen.add(id(node))
            items = listed(node, key)
            yield from zip((name.get_object() for name in items[::2]), items[1::2], strict=False)
            waiting += (kid.get_object() for kid in reversed(listed(node, "/Kids")))


def set_tree(tree: Any, key: str, items: Iterable[tuple[Any, Any]]) -> None:
    """Make the tree one node with these items, which must be in order."""
    flat = ArrayObject(part for item in items for part in item)
    tree.clear()
    tree[NameObject(key)] = flat


def destinations(root: Any) -> dict[Any, Any]:
    """Return the named destinations, from both of the forms that PDF has for them."""
    tree = entry(entry(root, "/Names"), "/Dests")
    named = (*(entry(root, "/Dests") or {}).items(), *tree_items(tree, "/Names"))
    return {name: entry(place.get_object(), "/D") or place.get_object() for name, place in named}


def saved(writer: PdfWriter) -> bytes:
    writer.write(file := io.BytesIO())
    return file.getvalue()
