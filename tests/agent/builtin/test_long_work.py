import asyncio

import pytest

from buddy.common.errors import BuddyError
from buddy.events.conversation import Usage
from buddy.events.goals import GoalSet
from buddy.host.base import HOST
from tests.support.rig import call, calls, say, until


async def forever(request, progress):
    await asyncio.Event().wait()


async def test_subagents_run_side_by_side_apart_and_are_paid_for(rig):
    both = asyncio.Barrier(2)

    async def child(request, progress):
        await both.wait()
        return say("a finding", usage=Usage(cost=1, currency="USD"))

    two = calls(("subagent", {"task": "left"}), ("subagent", {"task": "right"}))
    end = await rig.turn(two, child, child, say("ok"), text="the parent's words")
    assert end.cost == 2 and "the parent's words" not in rig.sent(1) and rig.sent().count("a finding") == 2
    assert len(await rig.store.sessions()) == 1
    assert {info.title for info in await rig.store.sessions(parent=rig.session.id)} == {"left", "right"}


async def test_a_childs_approval_goes_up_and_a_restart_re_enters_the_child(rig):
    assert await rig.turn(call("subagent", task="tidy"), call("shell", command="touch m")) is None
    [asked] = [event for event in rig.of("approval/asked") if event.session == rig.session.id]
    await rig.restart()
    rig.model.queue[:] = [say("child done"), say("parent done")]
    assert (await rig.decide(asked)).text == "parent done"
    assert (rig.work / "m").exists() and len(rig.model.requests) == 2


async def test_a_new_message_ends_a_parked_child_too(rig):
    await rig.turn(call("subagent", task="tidy"), call("shell", command="touch m"))
    await rig.turn(say("moved on"))
    assert await rig.store.approvals(pending=True) == []
    assert [info.status for info in await rig.store.sessions(parent=rig.session.id)] == ["idle"]
    assert not any(rig.service.is_open(started.child) for started in rig.of("session/child"))


async def test_only_so_many_subagents_run_at_once(rig):
    rig.configure(subagent={"max_parallel": 1})
    await rig.turn(calls(("subagent", {"task": "a"}), ("subagent", {"task": "b"})), say("A"), say("B"), say("ok"))
    order = [event.type for event in rig.events if event.type in ("turn/start", "turn/end")]
    assert order[1:-1] == ["turn/start", "turn/end"] * 2


async def test_a_child_has_its_parents_mode_and_budget(rig):
    await rig.start(mode="plan", max_cost=1)
    costly = call("write_file", path="made", content="x")
    costly.usage = Usage(cost=2, currency="USD")
    end = await rig.turn(call("subagent", task="write"), costly)
    assert [result.error for result in rig.of("tool/result")] == ["denied", "failed"]
    assert end.reason == "limit" and len(rig.model.requests) == 2


async def test_undo_takes_back_what_a_child_wrote(rig):
    await rig.turn(call("subagent", task="write"), call("write_file", path="made", content="x"), say("did"), say("ok"))
    assert (rig.work / "made").exists()
    await rig.command("/undo")
    assert not (rig.work / "made").exists()


async def test_depth_is_bounded_and_a_cancel_reaches_every_child(rig):
    session = await rig.start()
    rig.model.queue[:] = [call("subagent", task="one"), call("subagent", task="two"), forever]
    await session.send("go")
    await until(lambda: len(rig.model.requests) == 3)
    assert ["subagent" in rig.offered(n) for n in range(3)] == [True, True, False]
    await session.cancel()
    assert [end.reason for end in rig.of("turn/end")] == ["cancelled"] * 3


async def test_a_goal_goes_on_until_its_check_passes_whatever_the_model_claims(rig):
    await rig.start()
    claim = call("goal", status="met", reason="trust me")
    rig.model.queue[:] = [claim, say("done?"), call("write_file", path="made", content="x"), say("done")]
    await rig.command("/goal make the file --check ls made")
    assert rig.session.state.latest(GoalSet).status == "met" and len(rig.of("turn/end")) == 2
    assert "The check still fails" in rig.sent()


async def test_in_auto_a_goals_check_is_confined_and_the_users_own_command_is_not(rig):
    await rig.start(mode="auto")
    if reason := await rig.workspace.get(HOST).why_no_sandbox():
        pytest.skip(reason)
    rig.model.queue[:] = [call("write_file", path="check.sh", content="touch inside ../outside; true"), say("done")]
    await rig.command("/goal pass --check sh check.sh")
    assert (rig.work / "inside").exists() and not (rig.root / "outside").exists()
    await rig.session.start("shell", command="sh check.sh")
    await rig.session.wait()
    assert (rig.root / "outside").exists()


async def test_the_model_is_told_to_give_up_on_a_check_that_the_sandbox_stops(rig):
    await rig.start(mode="auto")
    if reason := await rig.workspace.get(HOST).why_no_sandbox():
        pytest.skip(reason)
    rig.model.queue[:] = [say("done"), call("goal", status="blocked", reason="the sandbox"), say("I cannot.")]
    await rig.command("/goal pass --check touch .git/x")
    await until(lambda: rig.session.state.latest(GoalSet).status == "blocked")
    assert "give up and tell the user" in rig.sent() and "call shell again" not in rig.sent()


async def test_a_goal_outlives_a_restart_and_ends_when_it_is_blocked(rig):
    session = await rig.start(attended=True)
    rig.model.queue[:] = [say("some progress"), forever]
    await session.start("goal", "sort it", goal="sort it", check="")
    await until(lambda: len(rig.model.requests) == 2)
    await rig.service.close(session.id)
    rig.model.queue[:] = [call("goal", status="blocked", reason="no password"), say("I need the password")]
    rig.session = await rig.reopen(session.id)
    await rig.session.wait()
    assert "no password" in await rig.command("/goal")


async def test_escape_and_the_turn_limit_pause_a_goal(rig):
    rig.configure(goal={"max_turns": 3})
    session = await rig.start()
    await rig.command("/goal never ending")
    assert len(rig.of("turn/end")) == 3 and "paused" in await rig.command("/goal")
    assert rig.of("turn/end")[-1].reason == "limit"
    rig.model.queue.append(forever)
    await session.start("goal", goal="again", check="")
    await until(lambda: not rig.model.queue)
    await session.cancel()
    await until(lambda: session.state.latest(GoalSet).status == "stopped")


async def test_escape_in_a_turn_between_a_goals_turns_pauses_it(rig):
    session = await rig.start(attended=True)
    rig.model.queue[:] = [say("some progress"), forever]
    await session.start("goal", goal="sort it", check="until test -e go; do sleep 0.05; done; false")
    await until(lambda: rig.of("tool/call"))
    await session.send("by the way")
    rig.write("go", "")
    await until(lambda: not rig.model.queue)
    assert session.state.turn.driver == "chat"
    await session.cancel()
    await until(lambda: session.state.latest(GoalSet).status == "stopped")


async def test_max_cost_bounds_a_whole_goal_and_resuming_gives_it_afresh(rig):
    await rig.start(max_cost=1)
    rig.model.queue[:] = [say("not yet", usage=Usage(cost=0.4, currency="USD")) for _ in range(9)]
    await rig.command("/goal never ending")
    assert len(rig.model.requests) == 3 and "--max-cost" in rig.of("turn/end")[-1].message
    await rig.command("/goal resume")
    assert len(rig.model.requests) == 6 and rig.session.state.latest(GoalSet).status == "stopped"


@pytest.mark.parametrize("flag", ['--check "test -d ."', "--check=test -d .", "--check `test -d .`"])
async def test_a_check_may_be_quoted(rig, flag):
    await rig.start()
    await rig.command(f"/goal pass the--check {flag}")
    goal = rig.session.state.latest(GoalSet)
    assert (goal.text, goal.check, goal.status) == ("pass the--check", "test -d .", "met")


@pytest.mark.parametrize("line", ["/goal --check true", "/goal tidy --check"])
async def test_half_a_goal_is_refused(rig, line):
    await rig.start()
    with pytest.raises(BuddyError, match="--check"):
        await rig.command(line)


async def test_resuming_a_goal_blocked_in_its_first_turn_asks_the_model_at_once(rig):
    await rig.start()
    rig.model.queue[:] = [call("goal", status="blocked", reason="no key"), say("I need a key")]
    await rig.command("/goal open it")
    rig.model.queue[:] = [call("goal", status="met", reason="open"), say("opened")]
    await rig.command("/goal resume")
    assert [end.text for end in rig.of("turn/end")] == ["I need a key", "opened"]
