"""A library loads when it is first used, so that starting costs the same however much Buddy can do."""

import contextlib
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from tests.support.server import Server, calls, says
from tests.support.terminal import ENTER, Terminal

FOR_A_TURN = {"aiosqlite", "anyio", "filelock", "httpx2", "openai", "pydantic", "pyyaml", "socksio"}
FOR_THE_SCREEN = {"markdown-it-py", "platformdirs", "pygments", "rich", "textual", "tree-sitter"}  # Textual loads these
LISTS_MODULES = """
import sys

def apply(ctx, config):
    def write(*_):
        (ctx.folder / "modules").write_text(" ".join(sys.modules.copy()))
        return "Modules listed."

    ctx.command("modules", write)
    ctx.defer(write)
"""
WAITS_FOR_THE_COLLECTOR = """
import asyncio, gc, buddy

@buddy.tool(risk="read")
async def wait() -> str:
    "Wait for the garbage collector."
    while not gc.isenabled():
        await asyncio.sleep(0.05)
    return "collecting"
"""


@pytest.fixture
def server(program):
    program.write(program.home / "plugins/modules.py", LISTS_MODULES)
    with Server() as server:
        program.env |= server.environment
        yield server


def libraries_loaded(program):
    """Of those that Buddy declares, in extras too."""
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {re.match(r"[\w-]+", line)[0] for group in groups for line in group} - {project["name"]}
    modules = set((program.work / "modules").read_text().split())
    loaded = (name for module, names in packages_distributions().items() if module in modules for name in names)
    return declared & {name.lower().replace("_", "-") for name in loaded}


def test_a_headless_turn_loads_only_what_a_turn_needs(program, server):
    server.queue.append(says("Hello."))
    assert program.run("-p", "hi").out == "Hello.\n"
    assert {"pydantic"} <= libraries_loaded(program) <= FOR_A_TURN | {"platformdirs"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX pseudo-terminal")
def test_the_app_at_rest_adds_only_what_the_screen_needs(program, server):
    with contextlib.closing(Terminal(program)) as terminal:
        terminal.see("default mode")
        terminal.type(f"/modules{ENTER}")
        terminal.see("Modules listed.")
    assert {"textual"} <= libraries_loaded(program) <= FOR_A_TURN | FOR_THE_SCREEN


def test_garbage_is_collected_again_once_start_up_is_over(program, server):
    program.write(program.home / "plugins/wait.py", WAITS_FOR_THE_COLLECTOR)
    server.queue += [calls(("wait", {})), says("Done.")]
    assert program.run("-p", "hi").out == "Done.\n"
    assert server.requests[-1]["messages"][-1]["content"] == "collecting"
