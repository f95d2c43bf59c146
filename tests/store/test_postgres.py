"""What only a server can do to a store: go away, come back, and give a session to another machine."""

import asyncio
import json

import psycopg
import pytest

from buddy.common import environment
from buddy.common.errors import BuddyError, UsageError
from buddy.events.calls import ApprovalAsked, ApprovalDecided
from buddy.events.conversation import Usage, UserMessage
from buddy.store.base import SessionBusy
from buddy.store.postgres.migrations import MIGRATIONS
from buddy.store.postgres.url import resolve_url
from buddy.text import secrets
from tests.promises.stored_data import HERE, contents
from tests.support.program import step
from tests.support.rig import call, say
from tests.support.stores import on_postgres, session, texts


@pytest.fixture(autouse=True)
def no_lasting_secrets(monkeypatch):
    monkeypatch.setattr(secrets, "_secrets", [])
    monkeypatch.setattr(environment, "_withheld", set())


async def take_over(store, name):
    async with asyncio.timeout(15):
        while await store.owned([name]):
            await asyncio.sleep(0.01)
    return await store.acquire(name)


@pytest.mark.parametrize("successor", ["still there", "gone again"])
async def test_an_owner_that_was_cut_off_cannot_append_after_another_took_over(postgres, wire, successor):
    async with on_postgres(wire.url) as old, on_postgres(postgres) as new:
        info, untouched = session("s"), session("untouched")
        release_old, _ = await old.acquire("s"), await old.acquire_new("untouched")
        await old.append(info, UserMessage(text="before"))
        wire.cut()
        late = asyncio.create_task(old.append(info, UserMessage(text="late")))
        release = await take_over(new, "s")
        await new.append((await new.find("s"))[0], UserMessage(text="after"))
        if successor == "gone again":
            release()
            await new.check()
        wire.down = False
        with pytest.raises(SessionBusy, match="took over"):
            await late
        with pytest.raises(SessionBusy, match="took over"):
            await old.append(info, UserMessage(text="later"))
        assert texts(await new.history("s")) == ["before", "after"]
        await old.append(untouched, UserMessage(text="its other session goes on"))
        release_old()
        assert await old.owned(["s", "untouched"]) == {"untouched", *["s"] * (successor == "still there")}


@pytest.mark.parametrize("server_notices", [True, False])
async def test_an_owner_goes_on_after_a_cut_if_nobody_took_over(postgres, wire, server_notices):
    async with on_postgres(wire.url) as store, on_postgres(postgres) as other:
        await store.acquire("s")
        wire.cut(server_notices=server_notices)
        waiting = asyncio.create_task(store.append(session("s"), UserMessage(text="kept")))
        await asyncio.sleep(0.1)  # the event loop runs meanwhile
        wire.down = False
        await waiting
        assert texts(await other.history("s")) == ["kept"]
        with pytest.raises(SessionBusy):
            await other.append(session("s"), UserMessage(text="not its session"))


@pytest.mark.parametrize("when", ["before", "after"])
async def test_a_commit_that_was_cut_counts_once(wire, when):
    async with on_postgres(wire.url) as store:
        info, wire.cut_at_commit = session("s"), when
        await store.append(info, Usage(), ApprovalAsked(approval="a", call="c", name="t", expires=2e10))
        assert wire.cut_at_commit is None
        assert len(await store.history("s")) == len(await store.branch(info.head)) == 2
        wire.cut_at_commit = when
        assert await store.decide(ApprovalDecided(approval="a", decision="approved"))


async def test_a_turn_that_outlasts_the_server_is_resumed_without_repeating_its_call(rig, wire):
    rig.configure(store={"plugin": "postgres", "url": wire.url, "reconnect_for": 0})
    await rig.start(allow=["shell"])
    rig.kernel.bus.on("tool/result", lambda event: wire.cut())
    assert await rig.turn(call("shell", command="echo once >> tally"), say("lost")) is None
    assert "Nothing stored was lost" in rig.of("session/notice")[-1].text
    wire.down = False
    await rig.restart()
    rig.model.queue[:] = [say("finished")]
    rig.session.resume()
    assert (await rig.session.wait()).text == "finished" and (rig.work / "tally").read_text() == "once\n"


async def test_a_command_whose_changes_could_not_be_logged_holds_up_no_other_and_can_be_undone(rig, wire):
    rig.configure(store={"plugin": "postgres", "url": wire.url, "reconnect_for": 0})
    cut_off = await rig.start(allow=["shell"])
    stop_cutting = rig.kernel.bus.on("tool/start", lambda event: wire.cut())
    assert await rig.turn(call("shell", command="echo made > new.txt")) is None
    stop_cutting()
    wire.down = False
    await rig.new_session()
    await rig.use("shell", command="sleep 0")
    assert not [notice for notice in rig.of("session/notice") if "Waiting" in notice.text]
    rig.session = cut_off
    await rig.command("/undo")
    assert not (rig.work / "new.txt").exists()


async def test_sessions_are_reopened_claimed_and_deleted_on_the_server(rig, postgres):
    rig.configure(store={"plugin": "postgres", "url": postgres})
    await rig.turn(say("hello"))
    first = (await rig.restart()).id
    await rig.service.claim("given", rig.work, rig.workspace.config.composition, {})
    assert [info.id for info in await rig.service.records.sessions()] == [first]
    await rig.service.delete(first)


async def test_machines_that_start_together_migrate_once_and_a_newer_format_is_refused(postgres):
    async def start():
        async with on_postgres(postgres, migrations=[*MIGRATIONS, "CREATE TABLE extra (a INTEGER)"]) as store:
            return await store.check()

    assert all(f"format {len(MIGRATIONS) + 1}" in said for said in await asyncio.gather(start(), start(), start()))
    with pytest.raises(BuddyError, match="newer Buddy"):
        await on_postgres(postgres).__aenter__()


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
async def test_each_released_format_opens_whole(postgres, version):
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute((HERE / f"postgres-{version}.sql").read_bytes())
    async with on_postgres(postgres) as store:
        held = await contents(store)
        for name, items in json.loads((HERE / "format-1.json").read_bytes()).items():
            assert [{key: now[key] for key in then} for then, now in zip(items, held[name], strict=True)] == items
        assert await store.search("写好")
        await store.append(session("new"), said := UserMessage(text="hi"))
        assert said.id > held["events"][-1]["id"]


@pytest.mark.parametrize("password", ["plain", "p@ss/w:rd#?", "密码", "50%"])
def test_a_password_may_be_pasted_as_it_is(password):
    url = resolve_url("postgres://me:${PW}@db.example:6000/team?sslmode=require&options=a@b", {"PW": password})
    wanted = {"user": "me", "password": password, "host": "db.example", "dbname": "team", "sslmode": "require"}
    assert wanted.items() <= psycopg.conninfo.conninfo_to_dict(url).items()
    assert environment.users_environment({"PW": password, "COPY": url}).keys() <= {"PATH"}


@pytest.mark.parametrize("url", ["mysql://me:sesame@x/y", "postgresql://me:sesame@[::1/y", "postgresql://${UNSET}/y"])
async def test_a_wrong_url_is_explained_without_being_quoted(url):
    with pytest.raises(UsageError, match=r"store\.url") as caught:
        await on_postgres(resolve_url(url, {})).__aenter__()
    assert "sesame" not in str(caught.value)


def test_the_password_reaches_no_output_log_event_or_child(program, wire):
    url = wire.url.replace("postgres@", "postgres:se@zamx@")
    program.env["DB_PASSWORD"] = "se@zamx"
    program.configure(store={"plugin": "postgres", "url": url.replace("se@zamx", "${DB_PASSWORD}")})
    program.script(step("shell", command="env"), "done")
    ran = program.run("-p", f"Is {url} right?", "--allow", "shell", "--json")
    assert "PATH=" in ran.of("tool/result")[0]["content"]
    program.configure(store={"plugin": "postgres", "url": url})
    wire.cut()
    down = program.run("-p", "hello")
    assert down.status == 1 and "Check that the server is up" in down.err
    said = [one.out + one.err for one in (ran, down, program.run("--dump-config"), program.run("queue"))]
    assert "zamx" not in "".join([*said, *(path.read_text() for path in program.home.rglob("*.log"))])
