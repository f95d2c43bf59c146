"""Which files some turns made, changed, moved or removed, all told."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from buddy.undo.renames import forwards
from buddy.undo.versions import Record, Version, same, within

Step = list[list[str]]
"""Things that happen at once, each a path before and after."""


class FileChange(NamedTuple):
    path: str
    kind: Literal["made", "changed", "moved", "removed"]
    origin: str = ""


def steps_of(record: Record) -> list[Step]:
    """Return the steps that a record stands for. A folder counts only if undo does not know what it holds."""
    steps = [
        [
            [source, target]
            for source, old, target, new, _ in batch
            if _counts(old) and _counts(new) and not (source == target and same(old, new))
        ]
        for batch in forwards([record])
    ]
    return list(filter(None, steps))


def _counts(version: Version | None) -> bool:
    return version is None or not (version.is_unsure or (version.is_folder and version.content is not None))


def net_changes(steps: Iterable[Step]) -> list[FileChange]:
    origins: dict[str, str] = {}
    """By each file's present path, its first. Nothing for one that was made."""
    removed: set[str] = set()
    for step in steps:
        if len(step) == 1 and step[0][0]:  # it may be a folder, which takes its files along
            [[source, target]] = step
            inside = [path for path in origins if within(path, source) and path != source]
            step = [*step, *([path, target and target + path[len(source) :]] for path in inside)]
        arrivals = [(target, origins.pop(source, source)) for source, target in step]
        origins |= {target: origin for target, origin in arrivals if target}
        removed |= {origin for target, origin in arrivals if origin and not target}
    changes = [FileChange(path, "removed") for path in removed - origins.keys()]
    for path, origin in origins.items():
        if origin and origin != path:
            changes.append(FileChange(path, "moved", origin))
        else:
            changes.append(FileChange(path, "changed" if origin or path in removed else "made"))
    return sorted(changes)
