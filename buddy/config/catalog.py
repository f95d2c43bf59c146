"""Where plugins are found by name: built in, installed by a package, or a file in `plugins/`."""

import functools
import os
import sys
from pathlib import Path

from buddy.config.workspace_config import WorkspaceConfig

BUNDLES = Path(__file__).parents[1] / "bundles"

BUILT_IN = {
    "acp": "buddy.frontends.acp",
    "agent": "buddy.agent.builtin.prompt",
    "approvals": "buddy.safety.approvals",
    "ask_user": "buddy.tools.ask_user",
    "budget": "buddy.agent.builtin.budget",
    "chat": "buddy.chat.plugin",
    "clock": "buddy.tools.clock",
    "commands": "buddy.commands.sessions",
    "compaction": "buddy.agent.builtin.compaction",
    "documents": "buddy.tools.documents",
    "e2b": "buddy.host.e2b",
    "files": "buddy.tools.files",
    "goal": "buddy.agent.builtin.goal",
    "guest": "buddy.agent.builtin.guest",
    "guest_host": "buddy.host.guest",
    "headless": "buddy.frontends.headless",
    "instructions": "buddy.tools.instructions",
    "knowledge": "buddy.tools.knowledge",
    "llama": "buddy.model.llama",
    "local": "buddy.host.local",
    "lsp": "buddy.tools.lsp",
    "mail": "buddy.tools.mail",
    "mcp": "buddy.tools.mcp",
    "memory": "buddy.store.memory",
    "notes": "buddy.tools.memory",
    "notify": "buddy.queue.notify",
    "openai": "buddy.model.openai",
    "otel": "buddy.agent.builtin.otel",
    "permissions": "buddy.safety.permissions",
    "postgres": "buddy.store.postgres.plugin",
    "repeats": "buddy.agent.builtin.repeats",
    "run_code": "buddy.tools.run_code",
    "safety_commands": "buddy.commands.safety",
    "schedule": "buddy.queue.tool",
    "script": "buddy.tools.script",
    "scripted": "buddy.model.scripted",
    "search": "buddy.tools.search",
    "shell": "buddy.tools.shell",
    "skills": "buddy.tools.skills",
    "sqlite": "buddy.store.sqlite",
    "ssh": "buddy.host.ssh",
    "subagent": "buddy.tools.subagent",
    "terminal": "buddy.tools.terminal",
    "todo": "buddy.tools.todo",
    "tui": "buddy.widgets.tui",
    "ui": "buddy.widgets.preferences",
    "undo": "buddy.undo",
    "web": "buddy.frontends.web",
    "web_fetch": "buddy.tools.web_fetch",
    "web_search": "buddy.tools.web_search",
    "workflows": "buddy.workflow.plugin",
}


def installed_plugins() -> dict[str, str]:
    """Return the modules that packages offer under the `buddy.plugins` entry point. One runs once settings name it."""
    return dict(_installed(tuple((path, os.stat(path).st_mtime_ns) for path in sys.path if os.path.exists(path))))


@functools.lru_cache(1)
def _installed(_folders: tuple[tuple[str, int], ...]) -> dict[str, str]:
    """Read every package's entry points, again only once a package has been added to a folder or removed."""
    from importlib.metadata import entry_points

    return {point.name: point.module for point in entry_points(group="buddy.plugins")}


def plugin_files(config: WorkspaceConfig) -> dict[str, Path]:
    """Return the user's plugin files by name. A trusted workspace's file replaces the home's of the same name."""
    found = (path for folder in config.settings_folders for path in sorted(folder.glob("plugins/*.py")))
    return {path.stem: path for path in found if not path.name.startswith(("_", "."))}
