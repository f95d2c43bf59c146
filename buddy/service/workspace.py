"""A folder with its own settings, trust, endpoint, host and plugins."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from typing import TypeVar

from buddy.agent import hooks
from buddy.common.errors import BuddyError, UsageError
from buddy.config.settings import Row, load_settings
from buddy.config.workspace_config import WORKSPACE_CONFIG, WorkspaceConfig
from buddy.events.sessions import Notice
from buddy.kernel.kernel import Kernel, Slot
from buddy.kernel.keys import Service
from buddy.plugins.context import PluginContext
from buddy.plugins.control import PROCESS_ROWS
from buddy.plugins.faults import explain_plugin_error
from buddy.plugins.loader import BrokenPlugin, files_named_by_other_rows, load_plugin
from buddy.safety.trust import has_own_settings, locate
from buddy.text.i18n import tr

T = TypeVar("T")

WORKSPACE = Service["Workspace"]("workspace")

_FRESH_SECONDS = 2

log = logging.getLogger(__name__)


class Workspace:
    def __init__(self, process: Kernel, config: WorkspaceConfig, *, attended: bool) -> None:
        self.config, self._attended = config, attended
        self.kernel = Kernel(process, PluginContext, self.warn)
        self.kernel.services |= {WORKSPACE: self, WORKSPACE_CONFIG: config}
        self.rows: dict[str, Row] = {}
        self.toggled: dict[str, bool] = {}
        """Rows switched on or off for this run, over the settings."""
        self._broken: dict[str, str] = {}
        self._steps = self._changes = 0
        self._step_lock = asyncio.Condition()
        self._checked = time.monotonic()

    def get(self, service: Service[T]) -> T:
        """Return a service that work cannot go on without. If its plugin failed, that is the error."""
        if (found := self.kernel.find(service)) is not None:
            return found
        slots = self.kernel.slots
        causes = self._faults(row for row in self.rows if row not in slots or service not in slots[row].plugin.inject)
        missing = tr("No running plugin provides {service}. See /plugins or --dump-config.", service=service)
        raise UsageError("\n".join([missing, *causes]))

    def warn(self, message: str) -> None:
        self.kernel.bus.emit(Notice.type, Notice(text=message, level="warning"))

    def problem(self, row: str) -> str | None:
        """Return why an enabled row's plugin is not running."""
        slot = self.kernel.slots.get(row)
        if slot is None or slot.context:
            return self._broken.get(row) if slot is None else None
        return explain_plugin_error(slot.error) if slot.error else self.kernel.why_waiting(row)

    def _faults(self, rows: Iterable[str]) -> list[str]:
        """Return one line for each reason, since a missing host pauses a dozen plugins."""
        by_reason: dict[str, list[str]] = {}
        for row in rows:
            if reason := self.problem(row):
                plugin = self.rows[row].plugin
                by_reason.setdefault(reason, []).append(plugin if plugin.endswith(".py") else row)
        return [
            tr("None of the plugins {names} is running: {reason}", names=", ".join(names), reason=reason)
            if names[1:]
            else tr("The plugin {name} is not running: {reason}", name=names[0], reason=reason)
            for reason, names in by_reason.items()
        ]

    @contextlib.asynccontextmanager
    async def step(self) -> AsyncIterator[None]:
        """Keep the plugins as they are for the length of the block, which is one step of a turn."""
        async with self._step_lock:
            # A step inside a step, as a subagent's is, must not wait for a change that waits for the outer one.
            await self._step_lock.wait_for(lambda: self._steps or not self._changes)
            self._steps += 1
        try:
            yield
        finally:
            self._steps -= 1
            async with self._step_lock:
                self._step_lock.notify_all()

    @property
    def busy(self) -> bool:
        return self._steps > 0

    async def start(self) -> None:
        """Start the plugins. Wrong settings raise; a broken plugin is named, and the rest run."""
        await self._compose(self.config, restart=())

    async def current_config(self) -> WorkspaceConfig:
        """Return the config, with the trust that the folder has as it is now."""
        config = await asyncio.to_thread(locate, self.config.folder, self.config.home, self.config.composition)
        return replace(config, environ=self.config.environ)

    async def reload(self, *restart: str) -> list[str]:
        """Apply changed settings, trust and plugin files once no step is running, and start the rows in `restart`
        afresh. Gives the rows that changed. If the settings are wrong, this raises and nothing changes."""
        self._changes += 1
        async with self._step_lock:
            try:
                await self._step_lock.wait_for(lambda: not self._steps)
                config = await self.current_config()
                if self.config.trusted and not config.trusted and has_own_settings(config):
                    # Going on untrusted would drop the folder's deny rules along with its plugins.
                    raise UsageError(tr("Nothing was reloaded: .buddy/ has changed, and must be trusted again."))
                changed = await self._compose(config, restart)
                await self.kernel.bus.run_hooks(hooks.RELOAD)
                return changed
            finally:
                self._changes -= 1
                self._step_lock.notify_all()

    async def reload_if_changed(self) -> None:
        """Reload if the settings have changed. If they are now wrong, the old ones stay, with a warning."""
        if time.monotonic() - self._checked < _FRESH_SECONDS:
            return
        try:
            if await asyncio.to_thread(load_settings, await self.current_config()) != self.rows:
                await self.reload()
        except BuddyError as error:
            self.warn(str(error))
        self._checked = time.monotonic()

    async def _compose(self, config: WorkspaceConfig, restart: tuple[str, ...]) -> list[str]:
        rows, wanted, broken = await asyncio.to_thread(self._read, config)
        if has_own_settings(config) and not config.trusted and not self._attended:
            self.warn(tr("Skipped {path}: this folder is not trusted. Add --trust to load it.", path=".buddy/"))
        for row in ("budget", "undo"):  # a file of such a name may be meant for something else, and work goes on
            if row in rows and rows[row].origin_of(("plugin",)) == (path := rows[row].plugin):
                self.warn(tr("{path} replaces Buddy's own {row}. To keep that, rename the file.", path=path, row=row))
        for row in PROCESS_ROWS if self.rows else ():
            if rows.get(row) != self.rows.get(row):
                self.warn(tr("The change to {row} takes effect when Buddy restarts.", row=row))
        if config.trusted != self.config.trusted:
            restart = tuple(self.kernel.slots)
        old, old_rows = dict(self.kernel.slots), self.rows
        self.config = self.kernel.services[WORKSPACE_CONFIG] = config
        self.rows, self._broken = rows, broken
        changed = [row for row in old if row not in wanted and row not in broken]
        for row, slot in wanted.items():
            same = row in old and old[row].plugin.version == slot.plugin.version and old_rows[row] == rows[row]
            if not same or old[row].error or row in restart:
                changed.append(row)
        await self._replace({row: wanted.get(row) for row in changed})
        kept = await self._fall_back(old, old_rows)
        for fault in self._faults(rows):
            self.warn(fault)
        return [row for row in changed if row not in kept]

    async def _fall_back(self, old: dict[str, Slot], old_rows: dict[str, Row]) -> list[str]:
        """Keep, or bring back, the old version of each plugin whose new one does not work. Gives their rows."""
        reasons = dict(self._broken)
        for row, slot in self.kernel.slots.items():
            # One that only waits for a service that the old one needed too is paused, not at fault.
            if row in old and (slot.error or slot.plugin.inject != old[row].plugin.inject):
                reasons[row] = self.problem(row) or ""
        kept = [row for row, reason in reasons.items() if reason and row in old and not old[row].error]
        for row in kept:
            name = self.rows[row].plugin
            self.warn(tr("The new {name} failed, so the old one stays: {reason}", name=name, reason=reasons[row]))
            self.rows[row] = old_rows[row]
        await self._replace({row: old[row] for row in kept if row not in self._broken})
        return kept

    async def _replace(self, slots: dict[str, Slot | None]) -> None:
        for row, slot in slots.items():
            if row in self.kernel.slots:
                await self.kernel.remove(row)
            if slot:
                self.kernel.add(row, slot.plugin, slot.config)
        await self.kernel.settle()

    def _read(self, config: WorkspaceConfig) -> tuple[dict[str, Row], dict[str, Slot], dict[str, str]]:
        rows = load_settings(config)
        for name, enabled in self.toggled.items():
            if name in rows:
                rows[name] = replace(rows[name], disabled=not enabled)
        borrowed = files_named_by_other_rows(rows)
        wanted, broken = {}, {}
        for name, row in rows.items():
            if not (row.disabled or name in PROCESS_ROWS or name in borrowed):
                try:
                    wanted[name] = Slot(*load_plugin(row, rows))
                except BrokenPlugin as error:
                    log.error("Cannot load the plugin %s", row.plugin, exc_info=error.__cause__)
                    broken[name] = str(error)
        return rows, wanted, broken
