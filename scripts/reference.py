"""Writes docs/reference.md from the code. Run: python -m scripts.reference"""

import argparse
import dataclasses
import importlib
import inspect
import json
from pathlib import Path
from typing import get_args

from pydantic import BaseModel

import buddy.events  # noqa: F401 - defines every event type
from buddy.cli.parser import build_parser
from buddy.commands.reports import table
from buddy.config.catalog import BUILT_IN, BUNDLES
from buddy.config.yaml_file import YamlFile
from buddy.events.base import EVENT_TYPES

REFERENCE = Path(__file__).parents[1] / "docs" / "reference.md"


def flags(parser=None, command="buddy"):
    """The command, the flag or argument, its value and its help."""
    for action in (parser or build_parser())._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                yield f"{command} {name}", "", "", subparser.description
                yield from flags(subparser, f"{command} {name}")
        elif action.help != argparse.SUPPRESS and action.dest != "help":
            value = "|".join(action.choices) if action.choices else action.metavar or ""
            yield command, ", ".join(action.option_strings), f"[{value}]" if action.nargs == "?" else value, action.help


def options(model, prefix="", seen=()):
    """Each option's path and field, those of nested models too."""
    for name, field in model.model_fields.items():
        path = prefix + (field.alias or name)
        yield path, field
        for inner, link in _models_in(field.annotation):
            if inner not in seen:
                yield from options(inner, f"{path}{link}.", (*seen, model))


def _models_in(annotation, link=""):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        yield annotation, link
    container = {list: "[]", dict: ".NAME"}.get(getattr(annotation, "__origin__", None), "")
    for inner in get_args(annotation):
        yield from _models_in(inner, link + container)


def settings():
    """Each built-in plugin's row, name, module and options."""
    rows = {given["plugin"]: row for path in BUNDLES.glob("*.yaml") for row, given in YamlFile.read(path).data.items()}
    alternatives = {
        "memory": "store",
        "otel": "traces",
        "postgres": "store",
        "ssh": "host",
        "e2b": "host",
        "llama": "model",
        "scripted": "model",
    }
    guests = {"guest", "guest_host"}  # no setting names these
    for row, name in sorted(((rows | alternatives)[name], name) for name in BUILT_IN.keys() - guests):
        module = importlib.import_module(BUILT_IN[name])
        yield row, name, module, list(options(module.Config)) if hasattr(module, "Config") else []


def events():
    for name, kind in sorted(EVENT_TYPES.items()):
        yield name, kind, [field.name for field in dataclasses.fields(kind)]


def _default(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    text = "" if isinstance(value, BaseModel) else json.dumps(value, ensure_ascii=False, default=str)
    return "" if text in ("", "null", "[]", "{}", '""') or len(text) > 60 else f"`{text}`"


def reference():
    parts = ["# Reference", "Generated from the code by `python -m scripts.reference`.", "## Command line"]
    parts.append("The options of `buddy` itself work before or after a command.")
    usage = []
    for command, names, value, text in flags():
        if text:
            usage.append([" ".join(filter(None, [command, names, value])), text])
        else:  # an argument that needs no words joins its command
            usage[-1][0] += f" {value}"
    usage = [[f"`{words}`", text] for words, text in usage]
    parts += [table(["Usage", "Does"], usage), "## Settings", "[Settings](settings.md) says where these go."]
    bare = []
    for row, plugin, _, fields in settings():
        title = f"`{row}`" if row == plugin else f"`{row}: {{plugin: {plugin}}}`"
        if not fields:
            bare.append(title)
            continue
        unrepeated = {}  # a named endpoint, say, takes the same options as the default one
        for path, field in fields:
            unrepeated.setdefault((path.rpartition(".")[2], field.description), (path, field))
        listed = ([f"`{path}`", _default(field), field.description or ""] for path, field in unrepeated.values())
        parts += [f"### {title}", table(["Option", "Default", "Meaning"], listed)]
    parts += ["### Rows with no options", ", ".join(bare), "## Events"]
    parts.append(
        "`--json` prints one a line. Each has `type`, `session`, `id` and `time`. Ignore types and fields that you do\n"
        "not know. A live event is never stored, and its `id` and `time` are 0."
    )
    listed = (
        [f"`{name}`", "live" if kind.keep == "bus" else "", ", ".join(f"`{field}`" for field in fields[3:])]
        for name, kind, fields in events()
    )
    return "\n\n".join([*parts, table(["Type", "", "Fields"], listed)]) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
