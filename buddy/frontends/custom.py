"""`buddy --front-end NAME`: a front end from a user's plugin."""

import asyncio
import inspect
import logging

from buddy.common.errors import BuddyError, UsageError, did_you_mean
from buddy.common.signals import cancel_on_signals
from buddy.plugins.faults import explain_plugin_error
from buddy.plugins.loader import BrokenPlugin, load_plugin
from buddy.service.client import Client
from buddy.service.launch import Launch
from buddy.service.sessions import SessionService
from buddy.text.i18n import tr

log = logging.getLogger(__name__)


async def run(launch: Launch, name: str) -> int:
    rows = {row.id: row for row in launch.rows.values() if not (row.built_in or row.disabled)}
    if name not in rows:
        message = tr("There is no plugin {name} of your own. One in this folder's .buddy/ needs trust.", name=name)
        raise UsageError(message + did_you_mean(name, rows))
    try:
        plugin, config = await asyncio.to_thread(load_plugin, rows[name], launch.rows)
    except BrokenPlugin as error:
        raise _failure(name, error) from error
    if not inspect.iscoroutinefunction(plugin.front_end):
        raise UsageError(tr("The plugin {name} has no `async def front_end(service, config)`.", name=name))
    with cancel_on_signals():
        async with SessionService.of(launch, Client(name)) as service:
            try:
                status = await plugin.front_end(service, config)
            except (BuddyError, BrokenPipeError):
                raise
            except Exception as error:
                raise _failure(name, error) from error
    return status if isinstance(status, int) else 0


def _failure(name: str, error: Exception) -> BuddyError:
    log.error("The front end %s failed", name, exc_info=error)
    return BuddyError(tr("The plugin {name} failed: {reason}", name=name, reason=explain_plugin_error(error)))
