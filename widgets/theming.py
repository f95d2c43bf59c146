"""Theme files, built in or the user's own, as Textual themes."""

import importlib
from pathlib import Path
from typing import Any

from textual.color import Color, ColorParseError
from textual.theme import BUILTIN_THEMES, Theme

from buddy.common.errors import UsageError, did_you_mean
from buddy.config.home import Home
from buddy.config.yaml_file import YamlFile
from buddy.text.i18n import tr

FOLDER = Path(importlib.import_module("buddy.themes").__path__[0])


def theme_files(home: Home) -> dict[str, Path]:
    """Return the theme files by name. The user's file replaces a built-in one of the same name."""
    return {path.stem: path for folder in (FOLDER, home.config / "themes") for path in sorted(folder.glob("*.yaml"))}


def load_theme(name: str, home: Home) -> Theme:
    files = theme_files(home)
    if name not in files:
        raise UsageError(tr("There is no theme {name}.", name=name) + did_you_mean(name, files))
    return _theme(name, _read(YamlFile.read(files[name])))


def built_in_theme(name: str) -> Theme:
    return _theme(name, YamlFile.read(FOLDER / f"{name}.yaml").data)


def _read(file: YamlFile) -> dict[str, Any]:
    """Read a theme file. What a file leaves out comes from the dark theme, or from the light one."""
    dark = file.data.get("dark", True)
    if not isinstance(dark, bool):
        raise UsageError(tr("{where}: dark is true or false.", where=file.where("dark")))
    base = YamlFile.read(FOLDER / ("dark.yaml" if dark else "light.yaml")).data
    for key, value in file.data.items():
        if key not in base:
            message = tr("{where}: there is no option {name}.", where=file.where(key), name=key)
            raise UsageError(message + did_you_mean(key, base))
        if key != "dark" and not _is_colour(value):
            raise UsageError(tr('{where}: give a colour in quotes, as in "#7fb0f5".', where=file.where(key)))
    return base | file.data


def _is_colour(value: object) -> bool:
    try:
        return isinstance(value, str) and Color.parse(value) is not None
    except (ColorParseError, ValueError):
        return False


def _theme(name: str, colours: dict[str, Any]) -> Theme:
    muted = colours.pop("muted")
    ansi = colours["background"].startswith("ansi_")
    variables = dict(BUILTIN_THEMES["ansi-dark"].variables) if ansi else {}
    variables |= {"text-muted": muted, "rule": "ansi_bright_black" if ansi else colours["panel"]}
    variables["quiet"] = "dim" if muted == "ansi_default" else muted  # a style for text, where text-muted is a colour
    variables["divider"] = f"solid {variables['rule']}" if colours["surface"] == colours["background"] else "blank"
    return Theme(f"buddy-{name}", **colours, ansi=ansi, variables=variables)
