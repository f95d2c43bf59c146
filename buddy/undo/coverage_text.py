"""What undo says beforehand about what it covers."""

import os
from collections.abc import Callable, Collection, Mapping

from buddy.text.i18n import later, tr
from buddy.text.plain import revealed
from buddy.toolkit.tool import Risk
from buddy.undo.scan import UNREMARKED, Gap, Scope

Shown = Callable[[str], str]

_GAPS: dict[Gap, str] = {
    "big": later("Undo does not cover {paths}: too big."),
    "unreadable": later("Undo does not cover {paths}: Buddy cannot copy that."),
    "ignored": later("Undo does not cover ignored folders: {paths}."),
    "secret": later("Undo keeps no copy of secret files: {paths}."),
}


def promise(risk: Risk, scope: Scope, gaps: Mapping[str, Gap] | None, shown: Shown) -> list[str]:
    """Return what a question says of undo.

    Undo knows only files, and must not seem to cover a ticket or a pushed commit."""
    if risk == "effect" or not (scope.named or scope.moves or risk == "execute"):
        return [tr("Undo cannot take this back. At most, it can restore files in this folder.")]
    if not scope.tree:
        return about_gaps(gaps, shown) or [tr("Undo covers this.")]
    covered = tr("Undo covers its changes to files in this folder, and nothing else that it does.")
    if any(os.path.basename(path) == ".git" for path in gaps or ()):
        covered = tr("Undo covers its changes to files in this folder, less .git, and nothing else that it does.")
    return [covered] * (gaps is not None) + about_gaps(gaps, shown)


def about_gaps(gaps: Mapping[str, Gap] | None, shown: Shown) -> list[str]:
    if gaps is None:
        return [tr("This folder is too large to watch, so undo covers only the files that a call names.")]
    remarked = {path: gap for path, gap in gaps.items() if os.path.basename(path) not in UNREMARKED}
    by_kind = {kind: [path for path, gap in remarked.items() if gap == kind] for kind in _GAPS}
    return [tr(_GAPS[kind], paths=listed(paths, shown, 5)) for kind, paths in by_kind.items() if paths]


def listed(paths: Collection[str], shown: Shown, most: int) -> str:
    """Name some paths. In a list that is too long, a folder stands for what it holds."""
    picked = sorted(outermost(paths) if len(paths) > most else paths)[:most]
    names = [revealed(shown(path)).replace("\n", "\\n") for path in picked]
    return ", ".join(names) + (f", … (+{len(paths) - len(names)})" if len(paths) > most else "")


def outermost(paths: Collection[str]) -> list[str]:
    known = set(paths)
    return [path for path in paths if os.path.dirname(path) not in known]
