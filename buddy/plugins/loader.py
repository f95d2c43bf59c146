"""From a row of settings to a plugin that is ready to start."""

import contextlib
import hashlib
import importlib
import sys
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from buddy.common.errors import BuddyError, UsageError, did_you_mean
from buddy.config.catalog import BUILT_IN, installed_plugins
from buddy.config.settings import Row
from buddy.kernel.plugin import Plugin
from buddy.plugins.faults import FILE_MODULE, explain_plugin_error
from buddy.text.i18n import tr


class BrokenPlugin(BuddyError):
    """The plugin's own code is at fault, so the rest can run without it."""


def load_plugin(row: Row, rows: dict[str, Row]) -> tuple[Plugin, object]:
    """Import a row's plugin and check its options. Blocks. Wrong settings raise UsageError."""
    source, built_in = _source(row, rows), row.built_in
    try:
        if built_in:
            plugin = Plugin.from_module(row.plugin, importlib.import_module(source), built_in=not _is_copy(row, rows))
        else:
            plugin = _users(row, source)
        if built_in and plugin.config_type is None and not row.options:
            return plugin, None  # spares the TUI's launch the import of pydantic
        from buddy.config.options import validate

        return plugin, validate(row, plugin.config_type, free_form=not built_in)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise BrokenPlugin(explain_plugin_error(error)) from error


def check_row(row: Row, rows: dict[str, Row]) -> None:
    """Raise UsageError for what is wrong with a row, as far as that shows without importing a user's code."""
    if not row.disabled:
        _source(row, rows)
        if row.built_in and row.options:
            with contextlib.suppress(BrokenPlugin):  # such as a missing extra, which is no fault of the settings
                load_plugin(row, rows)


def files_named_by_other_rows(rows: dict[str, Row]) -> set[str]:
    """Return the rows of files that another row names, as in `store: {plugin: mine}`.

    They run there, and only there."""
    files = _files_by_name(rows)
    named = [(row.id, files.get(row.plugin, row.plugin)) for row in rows.values() if not row.built_in]
    own_rows = (row for row in rows.values() if row.origin_of(("plugin",)) == row.plugin)
    return {row.id for row in own_rows if any(path == row.plugin and name != row.id for name, path in named)}


def _is_copy(row: Row, rows: dict[str, Row]) -> bool:
    """Tell whether the user runs a built-in plugin in a second row, whose tools then replace those of the first."""
    first = rows.get(row.plugin, row)
    return first is not row and first.built_in


def _source(row: Row, rows: dict[str, Row]) -> str:
    """Return a module's name, or the path of a file."""
    if row.built_in:
        return BUILT_IN[row.plugin]
    if row.plugin.endswith(".py"):
        return row.plugin
    known = installed_plugins() | _files_by_name(rows)
    if row.plugin not in known:
        message = tr("{where}: there is no plugin {name}.", where=row.origin_of(("plugin",)), name=row.plugin)
        raise UsageError(message + did_you_mean(row.plugin, [*BUILT_IN, *known]))
    return known[row.plugin]


def _files_by_name(rows: dict[str, Row]) -> dict[str, str]:
    return {Path(row.plugin).stem: row.plugin for row in rows.values() if row.plugin.endswith(".py")}


def _users(row: Row, source: str) -> Plugin:
    from buddy.plugins.user_module import plugin_from

    if not source.endswith(".py"):
        return plugin_from(row.plugin, importlib.import_module(source))
    path = Path(source)
    code = path.read_bytes()
    version = hashlib.sha256(code).hexdigest()
    module_name = f"{FILE_MODULE}{path.stem}_{hashlib.sha256(code + bytes(path)).hexdigest()[:12]}"
    if module_name not in sys.modules:
        # Compiled here rather than imported: a __pycache__ would change the hash that the folder's trust is bound to.
        module = sys.modules[module_name] = ModuleType(module_name)
        module.__file__ = str(path)
        try:
            exec(compile(code, str(path), "exec"), vars(module))
        except BaseException:
            del sys.modules[module_name]
            raise
    return replace(plugin_from(path.name, sys.modules[module_name]), version=version)
