"""RTF as a tree of groups, whose items are control words and undecoded text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|\\[\\{}]|[^\\{}]++)++)|\\(.)|([{}])", re.DOTALL
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n\0]")


class Word(NamedTuple):
    name: str
    number: int | None = None


@dataclass
class Group:
    items: list["Group | Word | bytes"] = field(default_factory=list)

    @property
    def name(self) -> str:
        """Its first control word, which says what it holds."""
        first = next((item for item in self.items if item != Word("*")), None)
        return first.name if isinstance(first, Word) else ""

    @property
    def is_optional(self) -> bool:
        """Marked as something that shows nothing in a program that does not know it."""
        return self.items[:1] == [Word("*")]

    def groups(self) -> list["Group"]:
        return [item for item in self.items if isinstance(item, Group)]

    def find(self, name: str) -> Iterator["Group"]:
        for group in self.groups():
            yield from [group] if group.name == name else group.find(name)

    def numbers(self) -> dict[str, int]:
        """Return its control words, and those of the groups in it."""
        inner = {name: number for group in self.groups() for name, number in group.numbers().items()}
        return inner | {item.name: item.number or 0 for item in self.items if isinstance(item, Word)}


def parse(data: bytes) -> Group:
    open_groups, position, skip = [Group()], 0, 0
    stand_ins = [1]  # how many characters follow a Unicode one, for programs that cannot show it
    while token := _TOKEN.search(data, position):
        position = token.end()
        name, number, text, symbol, brace = token.groups()
        items = open_groups[-1].items
        if text:
            text = _ESCAPE.sub(lambda found: bytes.fromhex(found[1].decode()) if found[1] else found[2] or b"", text)
            items += filter(None, [text[skip:]])
            skip = max(skip - len(text), 0)
            continue
        skip = 0
        if brace == b"{":
            items.append(group := Group())
            open_groups.append(group)
            stand_ins.append(stand_ins[-1])
        elif brace:
            if len(open_groups) == 2:
                return open_groups[1]
            del open_groups[-1], stand_ins[-1]
        elif name == b"bin":
            position += max(int(number or 0), 0)
        elif name == b"uc":
            stand_ins[-1] = max(int(number or 0), 0)
        else:
            items.append(Word((name or symbol).decode("latin-1"), int(number) if number else None))
            skip = stand_ins[-1] if name == b"u" else 0
    open_groups[1].items += [Word("par"), Word("plain"), b"[The file is cut off here.]"]
    return open_groups[1]
