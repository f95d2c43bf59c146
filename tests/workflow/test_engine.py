"""Runs in this process, on the real plugin tree."""

import asyncio
import json

import pytest
import yaml

from buddy.agent.command import COMMANDS
from buddy.common.errors import UsageError
from buddy.evaluation.cases import read_cases
from buddy.evaluation.recording import add_case
from buddy.model.base import ModelError
from buddy.workflow.runs import answer_question, load_for, resume_run, start_run
from buddy.workflow.trace import scrubbed, trace
from tests.support import workbooks
from tests.support.rig import call, say, until

TOOLS = """
import asyncio, pathlib, buddy

def note(call):
    path = pathlib.Path(call.host.workspace, "calls.txt")
    with path.open("a") as file:
        print(call.name, call.id, file=file)
    return path.read_text().count(call.name)

@buddy.tool(risk="read")
async def look(call: buddy.Call, fails: int = 0, kind: str = "timeout"):
    if note(call) <= fails:
        raise buddy.ToolError("it went wrong", kind)
    return "seen"

@buddy.tool
async def send(call: buddy.Call, fails: int = 0, hangs: int = 0):
    count = note(call)
    if count <= hangs:
        await asyncio.Event().wait()
    if count <= fails:
        raise TimeoutError
    return "sent"

@buddy.tool(idempotent=True)
async def put(call: buddy.Call):
    if note(call) == 1:
        raise TimeoutError
    return "put"
"""


@pytest.fixture(autouse=True)
def tools(rig):
    rig.write(rig.home / "plugins" / "probes.py", TOOLS)


def made(rig):
    path = rig.work / "calls.txt"
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


async def begin(rig, steps, *replies, text="the input", **options):
    path = rig.write("flow.yaml", yaml.safe_dump({"steps": steps}, sort_keys=False))
    if rig.service is None:
        await rig.start(**options)
    rig.model.queue[:] = replies
    await start_run(rig.session, await load_for(rig.session, path), text, path)


async def run(rig, steps, *replies, **options):
    await begin(rig, steps, *replies, **options)
    return await rig.session.wait()


async def resume(rig, *replies, **options):
    await rig.restart(**options)
    rig.model.queue[:] = replies
    await resume_run(rig.session)
    return await rig.session.wait()


def path_taken(rig):
    return [event.step for event in rig.of("workflow/step-end")]


async def test_a_model_step_has_its_own_prompt_temperature_and_tools(rig):
    steps = [
        {"name": "one", "system": "Be first.", "temperature": 0.3, "tools": ["look"], "save": "found"},
        {"name": "two", "prompt": "{{found}} from {{input}}"},
    ]
    end = await run(rig, steps, call("look"), say("A"), say("B"))
    assert (end.reason, end.text) == ("done", "B")
    assert (rig.offered(0), rig.offered(2)) == (["look"], [])
    assert [request.temperature for request in rig.model.requests] == [0.3, 0.3, None]
    assert "A from the input" in rig.sent(2) and "Be first." not in rig.sent(2)
    shown = [notice.text for notice in rig.of("session/notice") if notice.text.startswith("✓")]
    assert len(shown) == 2 and all("s · cost" in line for line in shown)


async def test_a_chat_can_follow_a_run_and_knows_its_output(rig):
    await run(rig, [{"name": "a", "text": "the output"}])
    await rig.turn(say("yes"))
    assert "the output" in rig.sent()


async def test_an_unknown_tool_is_refused_before_any_request(rig):
    with pytest.raises(UsageError, match=r"flow\.yaml:4: There is no tool lok here\. Did you mean look\?"):
        await run(rig, [{"name": "a"}, {"name": "b", "tool": "lok"}])
    assert not rig.model.requests and not await rig.store.sessions()


ROUTED = [
    {"name": "route", "rules": {r"#(?P<id>\d+)": "left"}, "choices": {"right": "if right"}, "unclear": "lost"},
    {"name": "left", "text": "ticket {{route.id}}", "next": "merge"},
    {"name": "right", "text": "right: {{previous}}", "next": "merge"},
    {"name": "lost", "text": "lost"},
    {"name": "merge", "text": "[{{previous}}]"},
]


async def test_routes_try_rules_then_the_model_then_the_unclear_exit(rig):
    assert (await run(rig, ROUTED, text="see #42")).text == "[ticket 42]" and not rig.model.requests
    assert (await run(rig, ROUTED, say("`Right`."))).text == "[right: the input]"
    assert (await run(rig, ROUTED, say("right: it fits"))).text == "[right: the input]"
    assert "if right" in rig.sent() and "unclear" in rig.sent()
    for reply in ("unclear", "not right", "left", ""):
        assert (await run(rig, ROUTED, say(reply))).text == "[lost]"


async def test_branches_run_side_by_side_and_merge(rig):
    both = asyncio.Barrier(2)

    async def reply(request, progress):
        await both.wait()
        return say(request.messages[0]["content"].split()[0])

    steps = [
        {"name": "split", "parallel": ["a", "b"], "next": "merge"},
        {"name": "a", "system": "A", "next": "merge"},
        {"name": "b", "system": "B"},
        {"name": "gate", "confirm": "Go on?"},
        {"name": "merge", "text": "{{a}}+{{b}}={{previous}}"},
    ]
    assert await run(rig, steps, reply, reply) is None
    await rig.restart()
    assert (await rig.decide(rig.of("approval/asked")[-1])).text == "A+B=A\n\nB"
    assert not rig.model.requests and sorted(path_taken(rig)) == ["a", "b", "gate", "merge", "split"]


async def test_fields_are_checked_and_reach_a_tool_with_their_types(rig):
    steps = [
        {"name": "form", "fields": {"n": "a number"}},
        {"name": "use", "tool": "look", "arguments": {"fails": "{{form.n}}"}},
    ]
    assert (await run(rig, steps, say('```json\n{"n": 0, "extra": 1}\n```'))).text == "seen"
    assert rig.of("tool/call")[-1].arguments == {"fails": 0}
    assert "not JSON with n" in (await run(rig, steps, say("zero"))).message


async def test_a_loop_stops_at_its_bound(rig):
    steps = [
        {"name": "add", "text": "{{previous}}+", "max_visits": 3, "next": "add", "on_error": {"max_visits": "out"}},
        {"name": "out", "text": "{{add}}"},
    ]
    assert (await run(rig, steps, text="x")).text == "x+++"


@pytest.mark.parametrize(("fails", "outcome", "reason"), [(1, "done", "done"), (5, "timeout", "failed")])
async def test_a_read_that_times_out_is_retried_once_on_the_record(rig, fails, outcome, reason):
    end = await run(rig, [{"name": "a", "tool": "look", "arguments": {"fails": fails}}])
    [retry] = rig.of("workflow/retry")
    assert (end.reason, len(made(rig))) == (reason, 2)
    assert (retry.reason, retry.wait, retry.outcome) == ("timeout: it went wrong", 0.5, outcome)
    assert f"wait=0.5s · outcome={outcome}" in await trace(rig.store, rig.session.id)


@pytest.mark.parametrize(
    ("tool", "arguments", "kind"),
    [
        ("look", {"fails": 1, "kind": "bad_arguments"}, "bad_arguments"),
        ("look", {"fails": 1, "kind": "denied"}, "denied"),
        ("send", {"fails": 1}, "timeout"),
        ("put", {}, "timeout"),
    ],
)
async def test_other_errors_are_routed_by_kind_and_never_retried(rig, tool, arguments, kind):
    steps = [
        {"name": "a", "tool": tool, "arguments": arguments, "on_error": {kind: "exact", "any": "other"}},
        {"name": "other", "text": "other", "next": "end"},
        {"name": "exact", "text": "exact"},
    ]
    assert (await run(rig, steps, mode="full")).text == "exact"
    assert len(made(rig)) == 1 and not rig.of("workflow/retry")


async def test_a_tool_step_is_gated_like_any_call(rig):
    steps = [
        {"name": "a", "tool": "send", "next": "end", "on_error": {"denied": "no"}},
        {"name": "no", "text": "{{previous}}"},
    ]
    assert await run(rig, steps) is None
    end = await rig.decide(rig.of("approval/asked")[-1], "rejected", reason="not today")
    assert end.text == "The request was rejected: not today" and not made(rig)


ASKING = [{"name": "who", "ask": "Who?\nA name will do."}, {"name": "greet", "text": "Hello, {{who}}"}]


async def test_a_question_stands_until_it_is_answered_in_words(rig):
    assert await run(rig, ASKING) is None
    [asked] = rig.of("approval/asked")
    assert (asked.title, asked.details, asked.in_words) == ("Who?", ["A name will do."], True)
    assert await rig.decide(asked) is None
    await answer_question(rig.session, "小明", "test")
    assert (await resume(rig)).text == "Hello, 小明"


async def test_a_message_sent_to_a_waiting_run_answers_it(rig):
    await begin(rig, ASKING, attended=True)
    await until(lambda: rig.session.approvals)
    await rig.session.send("you")
    assert (await rig.session.wait()).text == "Hello, you" and not rig.model.requests


async def test_a_message_answers_one_of_two_questions_and_a_case_can_be_made_of_both(rig):
    steps = [
        {"name": "both", "parallel": ["who", "where"], "next": "end"},
        {"name": "who", "ask": "Who?", "next": "end"},
        {"name": "where", "ask": "Where?"},
    ]
    await begin(rig, steps, attended=True)
    await until(lambda: len(rig.session.approvals) == 2)
    await rig.session.send("one")
    await until(lambda: len(asked := rig.of("approval/asked")) == 3 and [*rig.session.approvals] == [asked[2].approval])
    await rig.session.send("two")
    assert sorted((await rig.session.wait()).text.split()) == ["one", "two"]
    await add_case(rig.service.records, rig.session.info, rig.work / "cases.yaml")
    assert read_cases(rig.work / "cases.yaml", [])[0].answers == ["one", "two"]


async def test_the_reason_for_rejecting_a_question_is_no_answer(rig):
    await run(rig, ASKING)
    end = await rig.decide(rig.of("approval/asked")[-1], "rejected", reason="not now")
    assert end.reason == "failed" and "rejected: not now" in end.message


async def test_a_rule_that_never_ends_is_timed_out(rig, monkeypatch):
    monkeypatch.setattr("buddy.workflow.step_runner._RULE_SECONDS", 0.05)
    end = await run(rig, [{"name": "a", "rules": {"(x|xx)+$": "end"}, "unclear": "end"}], text="x" * 80 + "!")
    assert end.reason == "failed" and "takes too long" in end.message


async def test_an_open_buddy_names_its_own_command_for_going_on(rig):
    end = await run(rig, [{"name": "a"}], ModelError("down"), attended=True)
    assert end.message.endswith(f" /run --resume {rig.session.id}")


async def test_words_are_not_taken_as_an_approval(rig):
    await run(rig, [{"name": "a", "tool": "send"}])
    with pytest.raises(UsageError, match="not waiting for an answer"):
        await answer_question(rig.session, "no!", "test")
    assert await resume(rig) is None and not made(rig)


async def test_a_failed_run_goes_on_from_its_last_finished_step(rig):
    end = await run(rig, [{"name": "a"}, {"name": "b"}], say("A"), ModelError("the endpoint is down"))
    assert end.reason == "failed" and "the endpoint is down" in end.message and rig.session.id in end.message
    assert (await resume(rig, say("B"))).text == "B"
    assert len(rig.model.requests) == 1 and rig.model.requests[0].messages[1]["content"].startswith("A")
    assert (await resume_run(rig.session)).text == "B" and not rig.session.running


async def test_a_limit_ends_the_run_whatever_its_routes(rig):
    steps = [{"name": "a", "tools": ["look"], "on_error": {"any": "b"}}, {"name": "b", "text": "hidden"}]
    end = await run(rig, steps, call("look"), max_steps=1)
    assert end.reason == "limit" and f"buddy run --resume {rig.session.id}" in end.message


async def test_an_idempotent_tool_gets_the_same_key_again_and_other_runs_another(rig):
    steps = [{"name": "a", "tool": "put"}]
    assert (await run(rig, steps, mode="full")).reason == "failed"
    assert (await resume(rig, mode="full")).text == "put"
    await run(rig, steps)
    first, again, other = (key for _, key in made(rig))
    assert first == again != other


@pytest.mark.parametrize(("decision", "count"), [("approved", 2), ("rejected", 1)])
async def test_only_the_user_can_repeat_a_cancelled_effect(rig, decision, count):
    await begin(rig, [{"name": "a", "tool": "send", "arguments": {"hangs": 1}}], mode="full")
    await until(lambda: made(rig))
    await rig.session.cancel()
    assert await resume(rig, mode="full") is None
    asked = rig.of("approval/asked")[-1]
    assert "already called send" in asked.title and len(made(rig)) == 1
    await rig.decide(asked, decision)
    assert len(made(rig)) == count


async def test_a_model_step_that_had_effects_is_not_repeated_unasked(rig):
    await run(rig, [{"name": "a", "tools": ["send"]}], call("send"), ModelError("down"), mode="full")
    assert await resume(rig, mode="full") is None and not rig.model.requests


async def test_slash_run_works_in_the_background_and_reports_back(rig):
    rig.write(rig.home / "workflows" / "两步.yaml", "steps: [{name: a}, {name: b, text: '{{a}}!'}]")
    origin, release = await rig.start(attended=True), asyncio.Event()
    command = rig.workspace.kernel.items(COMMANDS)["run"].run

    async def slowly(request, progress):
        await release.wait()
        return say("made")

    rig.model.queue[:] = [slowly]
    assert "两步" in await command(origin, "", None)
    with pytest.raises(UsageError, match="needs some input"):
        await command(origin, "两步", None)
    reply = await command(origin, "两步 it's a wish", None)
    [other] = [rig.live(session) for session in rig.service.owned if session != origin.id]
    assert other.id in reply and other.running and not origin.running
    release.set()
    await other.wait()
    told = "\n".join(notice.text for notice in rig.of("session/notice") if notice.session == origin.id)
    assert "✓ a" in told and "made!" in told and "it's a wish" in rig.sent()


async def test_a_trace_shows_children_and_decisions_once_and_hides_secrets(rig):
    steps = [{"name": "work", "tools": ["send"], "temperature": 0.3}]
    await run(rig, steps, call("send"), say("done"), text="log in with password=hunter2 please")
    await rig.decide(rig.of("approval/asked")[-1])
    text = await trace(rig.store, rig.session.id)
    assert "temperature=0.3" in text and "send · ok" in text and "requests 2 ·" in text
    assert text.count("approved · test") == 1 and "hunter2" not in text and "please" in text


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"api_key": "two hunter2"}),
        json.dumps({"content": json.dumps({"password": "hunter2"})}),
        "curl -H 'Authorization: Bearer hunter2'",
        "postgres://me:hunter2@db/x",
        "密码：hunter2",
        "sk-hunter2hunter2hunter2",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter2",
    ],
)
def test_what_looks_like_a_secret_is_hidden(text):
    assert "hunter2" not in scrubbed(text) and "redacted" in scrubbed(text)


@pytest.mark.parametrize(
    ("text", "part", "reason"),
    [
        ("line\n" * 2000, {}, "done"),
        ("line\n" * 2001, {}, "failed"),
        ("line\n" * 2001, {"limit": 10}, "done"),
        (("x" * 1000 + "\n") * 200, {"limit": 150}, "failed"),
        ("x " * 100_000, {}, "failed"),
    ],
    ids=["whole", "too many lines", "a part", "too long a part", "too long a line"],
)
async def test_a_read_step_never_hands_on_less_than_it_was_asked_for(rig, text, part, reason):
    rig.write("long.txt", text)
    end = await run(rig, [{"name": "read", "tool": "read_file", "arguments": {"path": "long.txt", **part}}])
    assert end.reason == reason and ("too long" in end.message) == (reason == "failed")


@pytest.mark.parametrize(("more", "is_plain"), [({}, True), ({"range": "A1:B2"}, True), ({"fills": True}, False)])
async def test_a_read_step_gets_the_plain_layout_unless_it_asks_for_more(rig, more, is_plain):
    rig.write("a.xlsx", workbooks.build([["region", "amount"], ["N", 5]]))
    end = await run(rig, [{"name": "read", "tool": "read_file", "arguments": {"path": "a.xlsx", **more}}])
    plain = (await rig.session.call("plain", "read_file", {"path": "a.xlsx"})).content
    assert "region" in end.text and (end.text.splitlines()[-1] == plain.splitlines()[-1]) == is_plain
