"""`buddy people`: list, add and remove those who use Buddy from a chat app."""

from argparse import Namespace
from dataclasses import asdict

from buddy.chat.roster import Roster, nobody_yet, require_chat
from buddy.cli.columns import print_table
from buddy.cli.jobs import warn_if_no_worker
from buddy.cli.launching import prepare
from buddy.frontends.console import print_json, tell
from buddy.queue.control import open_queue
from buddy.queue.location import require_queue
from buddy.text.i18n import tr


async def run(flags: Namespace) -> int:
    launch = prepare(flags)
    settings = require_chat(launch.rows)
    async with open_queue(require_queue(launch.config, launch.rows)) as queue:
        roster = Roster(queue, launch.config, settings)
        if flags.action == "add":
            tell(await roster.add(flags.code, str(flags.folder.expanduser().absolute()) if flags.folder else ""))
        elif flags.action == "remove":
            tell(await roster.remove(flags.id))
        elif flags.json:
            print_json(list(map(asdict, await roster.everyone())))
        elif everyone := await roster.everyone():
            rows = [[one.key, one.name, one.folder or f"buddy people add {one.code}"] for one in everyone]
            print_table(["ID", tr("Name"), tr("Folder")], rows)
        else:
            tell(nobody_yet())
        await warn_if_no_worker(queue)
    return 0
