"""Small steps on pypdf's objects."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, FloatObject, NameObject, StreamObject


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


def reachable(*roots: Any) -> Iterator[Any]:
    """Yield each dictionary, stream and array that the roots lead to, once."""
    waiting, seen = list(roots), {}
    while waiting:
        one = waiting.pop()
        if isinstance(one := one.get_object() if one is not None else None, dict | list) and id(one) not in seen:
            seen[id(one)] = one
            yield one
            waiting += one.values() if isinstance(one, dict) else one


def add_stream(writer: PdfWriter, content: bytes) -> Any:
    stream = StreamObject()
    stream.set_data(content)
    return writer._add_object(stream)


def add_form(writer: PdfWriter, page: Any, size: Sequence[float], turn: tuple[int, int] = (1, 0)) -> Any:
    """Add what a page of another file draws as a reusable drawing. `turn` is the cosine and sine of its rotation."""
    form, (cosine, sine) = add_stream(writer, page["/Contents"].get_data()), turn
    entries = {
        "/Type": NameObject("/XObject"),
        "/Subtype": NameObject("/Form"),
        "/Resources": page["/Resources"].clone(writer),
        "/BBox": ArrayObject(map(FloatObject, (0, 0, *size))),
        "/Matrix": ArrayObject(map(FloatObject, (cosine, sine, -sine, cosine, 0, 0))),
    }
    form.get_object().update({NameObject(key): value for key, value in entries.items()})
    return form


def set_encoded(stream: Any, data: bytes, encoding: str) -> None:
    """Give a stream new content that is already encoded."""
    stream._data, stream.decoded_self, stream[NameObject("/Filter")] = data, None, NameObject(encoding)
    stream.pop("/DecodeParms", None)


def saved(writer: PdfWriter) -> bytes:
    writer.write(file := io.BytesIO())
    return file.getvalue()
