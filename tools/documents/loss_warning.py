"""Tells the model and the user when a command has saved a document with less in it than before."""

from collections import Counter
from pathlib import PurePath

from buddy.events.sessions import Notice
from buddy.kernel.context import Context
from buddy.office.inventories import Feature, by_kind, listed
from buddy.office.types import DOCUMENT_SUFFIXES, LARGEST_DOCUMENT
from buddy.text.i18n import tr
from buddy.toolkit.formats import Documents
from buddy.toolkit.tool import Call, Result, ToolError
from buddy.undo.service import UNDO

_WATCHED: tuple[Feature, ...] = ("formulas", "saved results", "charts", "pictures", "macros")
_SUFFIXES = frozenset(DOCUMENT_SUFFIXES) - {".zip", ".eml"}


async def report(ctx: Context, documents: Documents, call: Call, result: Result) -> None:
    """Warn of what a command's documents lost. The file tools ask beforehand instead, also from a script."""
    if call.risk in ("read", "write") or not (undo := ctx.find(UNDO)):
        return
    for path, before in (await undo.earlier(call, _SUFFIXES)).items():
        try:
            lost = await _lost(documents, call, path, before)
        except (OSError, ToolError):  # a hook that fails would cost the call its output
            continue
        if lost:
            name, amounts = call.host.shown(path), ", ".join(f"{kind}: {count}" for kind, count in lost.items())
            result.content += (
                f"\n\n[Warning: {name} was saved with less than it had. Lost: {amounts}. Unless that was the aim, "
                "tell the user that /undo brings it back. edit_document changes a file and keeps the rest.]"
            )
            text = tr(
                "{path} was saved without some of what it had: {lost}. /undo brings it back.",
                path=name,
                lost=listed(lost),
            )
            await call.session.root.record(Notice(text=text, level="warning"))


async def _lost(documents: Documents, call: Call, path: PurePath, before: bytes) -> Counter[Feature]:
    """Return what a file has fewer of. A program that keeps a chart may write it differently, so only counts tell."""
    counts = by_kind(await documents.inventory(path.name, before))
    had: Counter[Feature] = Counter({kind: counts[kind] for kind in _WATCHED})
    if not had.total() or len(after := await call.host.read(path, limit=LARGEST_DOCUMENT + 1)) > LARGEST_DOCUMENT:
        return Counter()
    left = by_kind(await documents.inventory(path.name, after))
    lost = had - left
    lost["saved results"] -= lost["formulas"]  # those that went with their formulas need no mention
    return +lost
