"""Layers bundles and patches into one row per plugin, remembering where each value came from."""

import copy
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from buddy.common.errors import UsageError, did_you_mean
from buddy.config.catalog import BUILT_IN, BUNDLES, installed_plugins, plugin_files
from buddy.config.workspace_config import WorkspaceConfig
from buddy.config.yaml_file import KeyPath, YamlFile
from buddy.text.i18n import tr

_FOR_GUESTS = {
    *("agent", "approvals", "compaction", "permissions", "repeats"),
    *("ask_user", "clock", "documents", "files", "instructions", "notes", "script", "search", "skills", "todo"),
    *("run_code", "shell", "web_search"),
}
"""An allow-list of the built-in plugins that reach files and processes only through the host, and keep their data
in the guest's home.

`web_fetch` is missing because it reaches this computer's network, and `subagent` because a guest's calls take turns."""

_FIXED_FOR_GUESTS = {"host": "guest_host", "guest": "guest", "budget": "budget", "undo": "undo"}
"""The rows that keep a guest in bounds, by id. No setting switches one off or gives it another plugin."""


@dataclass
class Row:
    id: str
    plugin: str
    disabled: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    origins: dict[KeyPath, str] = field(default_factory=dict, compare=False)
    """FILE:LINE by key path; the empty path is where the row was last named."""
    shadows: bool = False
    """`plugin` is the user's own, though a built-in one has that name too."""

    @property
    def built_in(self) -> bool:
        return self.plugin in BUILT_IN and not self.shadows

    def origin_of(self, path: KeyPath = ()) -> str:
        while path not in self.origins:
            path = path[:-1]
        return self.origins[path]


def load_settings(config: WorkspaceConfig) -> dict[str, Row]:
    """Resolve every layer. This reads YAML and lists folders; it imports no plugin."""
    if config.home.owner:
        return _guest_rows(load_settings(replace(config, home=config.home.owner, trusted=False)))
    profile = _find("profiles", config.composition.profile, config, "--profile")
    for key in profile.data.keys() - {"bundles", "patch"}:
        message = tr("{where}: there is no option {name}.", where=profile.where(key), name=key)
        raise UsageError(message + did_you_mean(key, ["bundles", "patch"]))
    if not isinstance(bundles := profile.data.get("bundles"), list):
        raise UsageError(tr("{where}: a profile needs a list named bundles.", where=profile.where("bundles")))
    rows: dict[str, Row] = {}
    for bundle in bundles:
        _patch(rows, _find("bundles", str(bundle), config, profile.where("bundles")), config, bundled=())
    bundled = set(rows)
    own = [folder / "config.yaml" for folder in config.settings_folders]
    files = [*filter(Path.exists, own), *map(Path, config.composition.patches)]
    flags = YamlFile("flags", dict(config.composition.overrides))
    layers = [profile.under("patch"), *map(YamlFile.read, files), flags]
    for name, path in plugin_files(config).items():
        # A file replaces our row of its name, unless the settings call its row `NAME.py`.
        row_id = path.name if any(path.name in layer.data for layer in layers) else name
        rows[row_id] = Row(row_id, str(path), origins={(): str(path)})
    for layer in layers:
        _patch(rows, layer, config, bundled)
    return rows


def _guest_rows(owners: dict[str, Row]) -> dict[str, Row]:
    """Return what a guest gets of the owner's rows: the model, the shared plugins, and those under `chat.plugins`."""
    named = owners["chat"].options.get("plugins") if "chat" in owners else None
    chosen = {"model", "store", *map(str, named if isinstance(named, list) else ())}
    model = owners["model"].plugin if "model" in owners and not owners["model"].built_in else None
    rows = {
        name: row
        for name, row in owners.items()
        if name in chosen or (row.built_in and row.plugin in _FOR_GUESTS) or Path(row.plugin).stem == model
    }
    for name, plugin in _FIXED_FOR_GUESTS.items():
        own = owners.get(name)
        is_ours = own and own.built_in and own.plugin == plugin
        rows[name] = replace(own, disabled=False) if own and is_ours else Row(name, plugin, origins={(): "<guest>"})
    return rows


def _find(kind: str, name: str, config: WorkspaceConfig, asked_at: str) -> YamlFile:
    built_in = BUNDLES / "profiles" if kind == "profiles" else BUNDLES
    folders = [built_in, *(folder / kind for folder in config.settings_folders)]
    known = {path.stem: path for folder in folders for path in folder.glob("*.yaml")}
    if name not in known:
        message = tr("{where}: there is no {name} among the {kind}.", where=asked_at, name=name, kind=kind)
        raise UsageError(message + did_you_mean(name, known))
    path = known[name]
    return YamlFile.read(path, f"<{kind}>/{path.name}" if path.parent == built_in else None)


def _patch(rows: dict[str, Row], layer: YamlFile, config: WorkspaceConfig, bundled: Collection[str]) -> None:
    """Apply one layer to the rows. `bundled` names the rows that a user's plugin of the same name replaces."""
    for row_id, given in layer.data.items():
        where = layer.where(row_id)
        if not isinstance(given, dict | None):
            raise UsageError(
                tr("{where}: {row} takes options, as in `{row}: {{name: value}}`.", where=where, row=row_id)
            )
        options = copy.deepcopy(given or {})
        if str(plugin := options.pop("plugin", None)).endswith(".py"):
            # From the file that names it: the home's settings must not run a file of whatever folder is open.
            folder = Path(layer.name).parent if Path(layer.name).is_absolute() else config.folder
            plugin = str(folder / Path(str(plugin)).expanduser())
        row = _row_for(rows, row_id, plugin, where)
        if not layer.name.startswith("<") and row.plugin in bundled and _names_users_plugin(row, rows, config):
            row = Row(row_id, row.plugin, origins={("plugin",): where}, shadows=True)
        rows[row_id] = row
        row.disabled = options.pop("disabled", row.disabled)
        if not isinstance(row.disabled, bool):
            raise UsageError(tr("{where}: disabled is true or false.", where=layer.where(row_id, "disabled")))
        _merge(row.options, options)
        row.origins |= {path: layer.where(row_id, *path) for path in _paths(given or {})}


def _names_users_plugin(row: Row, rows: dict[str, Row], config: WorkspaceConfig) -> bool:
    """Tell whether a row's plugin is a package or file of the user's that has the name of one of our rows."""
    if not row.built_in or row.id == f"buddy-{row.plugin}":
        return False
    return (row is not rows.get(row.id) and row.plugin in plugin_files(config)) or row.plugin in installed_plugins()


def _row_for(rows: dict[str, Row], row_id: str, plugin: object, where: str) -> Row:
    if row_id in rows and plugin in (None, rows[row_id].plugin):
        return rows[row_id]
    if plugin is None and (ours := row_id.removeprefix("buddy-")) != row_id and ours in BUILT_IN:
        plugin = ours  # stored settings may call a replaced row so
    if plugin is None and row_id not in installed_plugins():
        raise UsageError(tr("{where}: there is no row {row}.", where=where, row=row_id) + did_you_mean(row_id, rows))
    return Row(row_id, str(plugin or row_id), origins={("plugin",): where})


def _merge(into: dict[str, Any], patch: dict[str, Any]) -> None:
    for key, value in patch.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        else:
            into[key] = value


def _paths(value: object, path: KeyPath = ()) -> list[KeyPath]:
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(inner for key, item in items for inner in _paths(item, (*path, str(key))))]
