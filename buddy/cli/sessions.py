"""`buddy sessions`: list, search, export, trace and delete."""

from argparse import Namespace
from typing import Any

from buddy.cli.columns import print_table, when
from buddy.cli.launching import open_service
from buddy.common.errors import UsageError
from buddy.frontends.console import answer, print_json, tell
from buddy.service.sessions import SessionService
from buddy.store.base import SessionInfo
from buddy.text import units
from buddy.text.i18n import tr


async def run(flags: Namespace) -> int:
    actions = {None: _list, "search": _search, "export": _export, "trace": _trace, "delete": _delete}
    async with open_service(flags) as service:
        await actions[flags.action](service, flags)
    return 0


def _item(info: SessionInfo) -> dict[str, Any]:
    return {name: getattr(info, name) for name in ("id", "title", "workspace", "status", "created", "updated", "costs")}


async def _list(service: SessionService, flags: Namespace) -> None:
    found = await service.records.sessions()
    if flags.json:
        print_json([_item(info) for info in found])
    elif found:
        rows = [
            [info.id, when(info.updated), info.status, units.money(info.costs) or "-", info.title, info.workspace]
            for info in found
        ]
        print_table(["ID", tr("Updated"), tr("State"), tr("Cost"), tr("Title"), tr("Folder")], rows)
    else:
        tell(tr("There are no sessions yet. Run `buddy` to start one."))


async def _search(service: SessionService, flags: Namespace) -> None:
    hits = await service.records.search(" ".join(flags.text))
    if flags.json:
        print_json([_item(hit.session) | {"snippet": hit.snippet} for hit in hits])
    elif hits:
        rows = [[hit.session.id, when(hit.session.updated), hit.session.title, hit.snippet] for hit in hits]
        print_table(["ID", tr("Updated"), tr("Title"), tr("Match")], rows)
    else:
        tell(tr("No session has those words."))


async def _export(service: SessionService, flags: Namespace) -> None:
    info = await service.records.find(flags.id)
    if not flags.json:
        answer((await service.records.markdown(info.id)).rstrip())
        return
    for event in await service.records.history(info.id):
        print_json(event.to_json())


async def _trace(service: SessionService, flags: Namespace) -> None:
    if flags.json:
        await _export(service, flags)
    else:
        answer(await service.records.trace((await service.records.find(flags.id)).id))


async def _delete(service: SessionService, flags: Namespace) -> None:
    info = await service.records.find(flags.id)
    if info.parent:
        raise UsageError(tr("{id} is part of session {root}. Delete that one instead.", id=info.id, root=info.root))
    await service.delete(info.id)
    tell(tr("Deleted {id}: {title}", id=info.id, title=info.title))
