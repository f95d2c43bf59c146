"""Writes the container of Outlook's mails and the Office 97-2003 formats."""

import struct

_NONE, _END, _FAT = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD


def _store(data, sectors, table, size):
    """Append the data as a chain of sectors, and return the first one's number."""
    first, count = len(table), -(-len(data) // size)
    sectors += data.ljust(count * size, b"\0")
    table += [*range(first + 1, first + count), _END][:count]
    return first if data else _END


def _packed(table):
    return struct.pack(f"<{len(table)}I", *table) + b"\xff" * (-4 * len(table) % 512)


def compound_file(tree):
    """`tree` has bytes for each stream and a dict for each storage, and under 60 KB in all."""
    sectors, table, small, small_table, entries = bytearray(), [], bytearray(), [], []

    def add(name, content, sibling):
        entries.append(entry := {"name": name, "kind": 1, "sibling": sibling, "child": _NONE, "start": 0, "size": 0})
        number = len(entries) - 1
        if isinstance(content, dict):
            for inner in content.items():
                entry["child"] = add(*inner, entry["child"])
        else:
            place = (small, small_table, 64) if len(content) < 4096 else (sectors, table, 512)
            entry.update(kind=2, start=_store(content, *place), size=len(content))
        return number

    add("Root Entry", tree, _NONE)
    entries[0].update(kind=5, start=_store(bytes(small), sectors, table, 512), size=len(small))
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _NONE, *rest)
        for name, kind, *rest in map(dict.values, entries)
    )
    small_index = _packed(small_table)
    small_at, directory_at = _store(small_index, sectors, table, 512), _store(directory, sectors, table, 512)
    fields = (0x3E, 3, 0xFFFE, 9, 6, 1, directory_at, 4096, small_at, len(small_index) // 512, _END, 0, len(table))
    header = struct.pack("<8s16x5H10xII4x6I", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", *fields)
    return header.ljust(512, b"\xff") + sectors + _packed([*table, _FAT])
