"""A user's tool, command or row replaces ours of that name. A skill never replaces a command."""

import shutil

import pytest

from buddy.config import catalog, settings

BUILT_IN = """
from buddy.agent.command import Command
from buddy.toolkit.tool import Tool

async def ours(*_):
    return "ours"

def apply(ctx, config):
    for name in ("weather", "forecast"):
        ctx.tool(Tool(name, "Ours.", {"type": "object"}, ours, "read"))
        ctx.command(Command(name, "Ours.", ours))
"""
USERS = """
def apply(ctx, config):
    said = config.get("say", "mine")
    ctx.tool(lambda: said, name="weather", risk="read")
    ctx.command("weather", lambda _: said)
"""


@pytest.fixture(autouse=True)
def built_in_weather(rig, monkeypatch):
    """Add a row and plugin `weather` to those that are built in."""
    bundles = shutil.copytree(catalog.BUNDLES, rig.root / "bundles")
    rig.write(bundles / "work.yaml", (bundles / "work.yaml").read_text("utf-8") + "weather: {plugin: weather}\n")
    rig.write(rig.root / "site/built_in_weather.py", BUILT_IN)
    monkeypatch.syspath_prepend(rig.root / "site")
    monkeypatch.setattr(settings, "BUNDLES", bundles)
    monkeypatch.setitem(catalog.BUILT_IN, "weather", "built_in_weather")


async def answers(rig, name):
    return (await rig.use(name)).content, await rig.command(name)


async def test_ours_steps_back_while_the_users_tool_and_command_are_there(rig):
    await rig.start()
    assert await answers(rig, "weather") == ("ours", "ours")
    rig.write(rig.home / "plugins/mine.py", USERS)
    await rig.command("/reload")
    assert await answers(rig, "weather") == ("mine", "mine")
    await rig.workspace.reload("weather")  # ours now starts second
    assert await answers(rig, "weather") == ("mine", "mine") and not rig.of("session/notice")
    await rig.command("/plugins mine")
    assert await answers(rig, "weather") == ("ours", "ours")


@pytest.mark.parametrize("source", ["file", "package"])
@pytest.mark.parametrize(
    "rows",
    [
        {"weather": {"say": "set"}},
        {"weather": {"plugin": "weather", "say": "set"}},
        {"sky": {"plugin": "weather", "say": "set"}},
    ],
)
async def test_the_users_row_and_plugin_replace_ours(rig, source, rows):
    if source == "file":
        rig.write(rig.home / "plugins/weather.py", USERS)
        if rows.get("weather", {}).get("plugin"):  # a row that replaces the file's own must give its path
            rows = {"weather": {"plugin": "plugins/weather.py", "say": "set"}}
    else:
        rig.write(rig.root / "site/users_weather.py", USERS)
        rig.write(rig.root / "site/sky-1.dist-info/METADATA", "Name: sky\nVersion: 1\n")
        rig.write(rig.root / "site/sky-1.dist-info/entry_points.txt", "[buddy.plugins]\nweather = users_weather\n")
    rig.configure(**rows)
    assert await answers(rig, "weather") == ("set", "set")
    assert ("forecast" in rig.offered()) == ("sky" in rows and source == "package")
    assert not rig.of("session/notice")


async def test_a_users_tool_and_command_replace_any_of_ours(rig):
    rig.write(
        rig.home / "plugins/mine.py", USERS.replace('name="weather"', 'name="read_file"').replace("weather", "undo")
    )
    assert (await rig.use("read_file")).content == await rig.command("/undo") == "mine"


@pytest.mark.parametrize("rows", [{"buddy-weather": {"disabled": False}}, {"weather.py": {}}])
async def test_stored_settings_that_name_both_rows_still_run_both(rig, rows):
    rig.write(rig.home / "plugins/weather.py", USERS)
    rig.configure(**rows)
    assert await answers(rig, "weather") == ("mine", "mine")
    assert await answers(rig, "forecast") == ("ours", "ours") and not rig.of("session/notice")


async def test_a_second_row_of_our_plugin_starts_beside_the_first(rig):
    rig.configure(sky={"plugin": "weather"})
    assert await answers(rig, "weather") == ("ours", "ours") and not rig.of("session/notice")


async def test_a_file_that_switches_the_budget_off_is_pointed_out(rig):
    rig.write(rig.home / "plugins/budget.py", USERS)
    await rig.start()
    [notice] = rig.of("session/notice")
    assert "budget.py replaces Buddy's own budget" in notice.text


async def test_a_skill_never_replaces_a_command(rig):
    rig.write(rig.home / "skills/weather/SKILL.md", "---\ndescription: Mine.\n---\nLook out of the window.")
    await rig.start()
    assert await rig.command("/weather") == "ours"


async def test_a_file_called_memory_leaves_the_memory_store_alone(rig):
    rig.write(rig.home / "plugins/memory.py", USERS)
    rig.configure(store={"plugin": "memory"})
    assert await answers(rig, "weather") == ("mine", "mine") and not rig.store.durable
