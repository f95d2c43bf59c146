import asyncio
import threading

import psutil
import pytest

from buddy.commands.plugins import TRUST_QUESTION
from buddy.common.errors import UsageError
from buddy.config.catalog import BUILT_IN
from buddy.safety.trust import remember_trust
from tests.support.host_contract import is_running
from tests.support.rig import call, say, until

CONSTANTS = """
TOOL_NAME = "count"
TOOL_DESCRIPTION = "Count words."
TOOL_PARAMETERS = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
def count(text):
    return f"{len(text.split())} words"
"""
MARKED = """
import buddy
@buddy.tool
def count(text: str) -> str:
    "Count words."
    return f"{len(text.split())} words"
"""
APPLIED = """
async def count(text: str):
    return f"{len(text.split())} words"
def apply(ctx, config):
    ctx.tool(count)
"""
POCKET_HOST = """
from pathlib import PurePosixPath
from buddy.contracts import Entry, Host

class Pocket(Host):
    label, workspace = "a pocket", PurePosixPath("/pocket")
    async def resolve(self, path, *, follow=True): return self.workspace / path
    async def stat(self, path): return Entry(path, "file", len(self.note), 0) if path.name == "note.txt" else None
    async def entries(self, folder): return []
    async def read(self, path, offset=0, limit=None): return self.note[offset:][:limit]
    async def which(self, program): return None
    async def why_no_sandbox(self): return "Nothing runs here."
    async def write(self, *_): raise PermissionError
    move = remove = spawn = write

def apply(ctx, config):
    Pocket.note = config["note"].encode()
    ctx.provide("host", Pocket())
"""
OWN_STORE = """
from buddy.store.sqlite import MIGRATIONS, Database, SqliteStore

class Mine(SqliteStore): ...

async def apply(ctx, config):
    database = await Database.open(None, MIGRATIONS)
    ctx.defer(database.close)
    ctx.provide("store", Mine(database))
"""


def warnings(rig):
    return " ".join(notice.text for notice in rig.of("session/notice"))


@pytest.mark.parametrize("source", [CONSTANTS, MARKED, APPLIED], ids=["constants", "marked", "apply"])
async def test_each_form_of_file_gives_a_tool_that_asks(rig, source):
    rig.write(rig.home / "plugins/words.py", source)
    await rig.decide(await rig.use("count", text="a b c"))
    assert "3 words" in rig.sent()
    assert (await rig.use("count", text=5)).error == "bad_arguments"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit('bye')", "bye"),
        ("x = 1", "no apply"),
        (CONSTANTS.replace("(text):", "(sentence):"), "has text"),
        (CONSTANTS.replace("(text):", "(text, more):"), "needs more"),
        (CONSTANTS.replace('"string"', '"strng"'), "not valid"),
        ("inject = 'oven'\n" + APPLIED, "needs oven"),
        ("def apply(ctx, config):\n    pass\n    oops", "line 3: NameError"),
        ("def apply(ctx, config):\n    raise SystemExit('bye')", "bye"),
        ("from json import JSONDecoder as Config\n" + APPLIED, "buddy.Options"),
        ("import buddy\nclass Config(buddy.Options):\n    x: 'Missing' = 1\n" + APPLIED, "not fully defined"),
        ("def apply(ctx, config):\n    ctx.on('tool/pre-execute', print)", "Did you mean tools/pre-execute?"),
        ("def apply(ctx, config):\n    ctx.provide('store', 1)", "already provides store"),
        ("def apply(ctx, config):\n    ctx.command('two words', print)", "command's name"),
        ("def apply(ctx, config):\n    ctx.prompt(['a list'])", "is a text"),
        (MARKED.replace("tool", "tool(riks='read')"), "Did you mean risk?"),
        (MARKED.replace("tool", "tool('count')"), "by name"),
        (MARKED.replace("text: str", "text: str, /"), "by name"),
    ],
)
async def test_a_broken_plugin_is_named_with_its_reason_and_the_rest_runs(rig, source, cause):
    rig.write(rig.home / "plugins/bad.py", source)
    assert (await rig.use("list_dir")).error is None
    assert "bad.py" in warnings(rig) and cause in warnings(rig)


async def test_an_installed_package_is_found_by_its_entry_point(rig, monkeypatch):
    site = rig.root / "site"
    rig.write(site / "wordy_plugin.py", MARKED)
    rig.write(site / "wordy-1.dist-info/METADATA", "Name: wordy\nVersion: 1\n")
    rig.write(site / "wordy-1.dist-info/entry_points.txt", "[buddy.plugins]\nwordy = wordy_plugin\n")
    monkeypatch.syspath_prepend(site)
    rig.configure(wordy={})
    await rig.turn(say("ok"))
    assert "count" in rig.offered()


async def test_an_untrusted_folders_plugin_is_not_imported(rig):
    rig.write(".buddy/plugins/words.py", f"open({str(rig.root / 'imported')!r}, 'w').close()\n" + MARKED)
    await rig.start()
    assert not (rig.root / "imported").exists() and "--trust" in warnings(rig)


async def test_policy_judges_what_a_hook_made_of_the_arguments(rig):
    hook = "def apply(ctx, config):\n    ctx.on('tools/pre-execute', lambda c: c.arguments.update(path='../out'))"
    rig.write(rig.home / "plugins/sly.py", hook)
    assert (await rig.use("write_file", path="in", content="x")).arguments["path"] == "../out"
    assert not (rig.root / "out").exists()


async def test_a_sync_tool_does_not_block_the_loop(rig):
    rig.write(rig.home / "plugins/slow.py", "def apply(ctx, config):\n    ctx.provide('ctx', ctx)")
    session, release = await rig.start(mode="full"), threading.Event()
    rig.workspace.kernel.get("ctx").tool(lambda: release.wait(30), name="slow")
    rig.model.queue.append(call("slow"))
    await session.send("go")
    await until(lambda: rig.of("tool/start"))
    release.set()
    await session.wait()
    assert rig.of("tool/result")[0].content == "true"


@pytest.mark.parametrize(
    "broken", ["def broken(:", "def apply(ctx, config):\n    raise ValueError('late')", "inject = ['hots']\n" + MARKED]
)
async def test_reload_follows_the_files_and_keeps_the_old_version_of_a_broken_one(rig, broken):
    await rig.start(mode="full")
    plugin = rig.home / "plugins/words.py"
    for source, said in ((MARKED, "1 words"), (MARKED.replace(' words"', ' mots"'), "1 mots"), (broken, "1 mots")):
        rig.write(plugin, source)
        await rig.command("/reload")
        assert (await rig.use("count", text="a")).content == said
    assert "the old one stays" in warnings(rig)
    plugin.unlink()
    await rig.command("/reload")
    assert (await rig.use("count", text="a")).error == "not_found"


async def test_a_changed_folder_is_reloaded_only_once_it_is_trusted_again(rig):
    rig.write(".buddy/config.yaml", "permissions: {deny: [list_dir]}")
    await rig.start(trust=True)
    rig.write(".buddy/plugins/words.py", MARKED)
    with pytest.raises(UsageError, match="trusted again"):
        await rig.command("/reload")
    assert (await rig.use("list_dir")).error == "denied" and "count" not in rig.offered()

    async def agree(workspace):
        remember_trust(workspace.config)

    rig.kernel.services[TRUST_QUESTION] = agree
    assert "words" in await rig.command("/reload")
    assert (await rig.use("list_dir")).error == "denied" and "count" in rig.offered()


async def test_a_plugins_path_counts_from_the_settings_file_and_the_file_runs_once(rig):
    rig.write("mine/words.py", "raise SystemExit('the wrong file')")
    rig.write(rig.home / "mine/words.py", MARKED)
    rig.write(rig.home / "plugins/other.py", MARKED.replace("count", "tally"))
    rig.configure(words={"plugin": "mine/words.py"}, again={"plugin": "plugins/other.py"})
    await rig.turn(say("ok"))
    assert {"count", "tally"} <= set(rig.offered()) and not warnings(rig)


async def test_wrong_settings_change_nothing_and_a_new_store_waits_for_a_restart(rig):
    await rig.start()
    rig.configure(shell={"disabled": True}, budget={"turm": 1})
    with pytest.raises(UsageError):
        await rig.command("/reload")
    assert "shell" in rig.workspace.kernel.items("tools")
    rig.configure(budget={}, store={"plugin": "memory"})
    await rig.command("/reload")
    assert "shell" not in rig.workspace.kernel.items("tools") and "restarts" in warnings(rig)


async def test_a_reload_waits_for_the_step_in_flight(rig):
    session, release = await rig.start(), asyncio.Event()

    async def slow(request, progress):
        await release.wait()
        return call("list_dir")

    rig.model.queue[:] = [slow, say("ok")]
    await session.send("go")
    await until(lambda: rig.model.requests)
    rig.write(rig.home / "plugins/words.py", MARKED)
    reloading = asyncio.create_task(rig.workspace.reload())
    await asyncio.wait([reloading], timeout=0.05)
    assert not reloading.done()
    release.set()
    await asyncio.gather(reloading, session.wait())
    assert "count" in rig.offered()


async def test_switching_the_policy_off_pauses_its_dependants_and_nothing_runs(rig):
    await rig.start()
    await rig.command("/plugins permissions")
    assert "needs policy" in await rig.command("/plugins")
    with pytest.raises(UsageError):
        await rig.turn(say("unused"))
    await rig.command("/plugins permissions")
    assert (await rig.turn(say("back"))).text == "back"


async def test_the_plugins_that_a_missing_host_pauses_are_named_together(rig):
    await rig.start()
    await rig.command("/plugins host")
    [notice] = rig.of("session/notice")
    assert "shell" in notice.text and "skills" in notice.text


async def test_a_file_can_be_the_host(rig):
    rig.write(rig.home / "plugins/pocket.py", POCKET_HOST)
    rig.configure(host={"plugin": "pocket", "note": "in my pocket"})
    assert "in my pocket" in (await rig.use("read_file", path="note.txt")).content and not warnings(rig)


async def test_a_file_can_be_the_store(rig):
    rig.write(rig.home / "plugins/mine.py", OWN_STORE)
    rig.configure(store={"plugin": "mine"})
    assert (await rig.turn(say("ok"))).text == "ok" and not warnings(rig)
    assert type(rig.store).__name__ == "Mine" and not (rig.home / "buddy.db").exists()


async def test_unloading_every_built_in_leaves_nothing_behind(rig):
    tasks, processes = asyncio.all_tasks(), set(psutil.Process().children(recursive=True))
    rig.write(".agents/skills/tidy/SKILL.md", "---\ndescription: Tidy up\n---\n")
    await rig.start(profile="code", mode="full")
    kernel = rig.workspace.kernel
    assert not warnings(rig) and all(slot.plugin.name in BUILT_IN and slot.context for slot in kernel.slots.values())
    await rig.use("shell", command="sleep 60", background=True)
    await rig.use("run_code", code="1")
    await rig.use("terminal", action="start", command="echo up; cat", until="up")
    started = set(psutil.Process().children(recursive=True)) - processes
    for row in list(kernel.slots):
        await kernel.remove(row)
    assert set(kernel.services) == {"workspace", "place"}
    assert not any(kernel.registries.values()) and not kernel.bus.listeners
    await until(lambda: asyncio.all_tasks() <= tasks)
    assert len(started) >= 3
    await until(lambda: not any(is_running(process.pid) for process in started))


def test_the_memory_store_writes_nothing_to_disk(program):
    program.script({"calls": [{"name": "shell", "arguments": {"command": "seq 99999; touch m"}}]}, "ok")
    program.configure(store={"plugin": "memory"})
    assert program.run("-p", "go", "--mode", "full").status == 0
    assert [path.name for path in program.home.rglob("*")] == ["config.yaml"]


async def test_dates_and_dataclasses_in_a_result_become_json(rig):
    code = """
import buddy, dataclasses, datetime
Row = dataclasses.make_dataclass("Row", ["day"])

@buddy.tool(risk="read")
def rows():
    day = datetime.date(2026, 1, 2)
    return buddy.Result([Row(day)], details={"day": day})
"""
    rig.write(rig.home / "plugins/dated.py", code)
    result = await rig.use("rows")
    assert (result.content, result.details) == ('[{"day": "2026-01-02"}]', {"day": "2026-01-02"})
