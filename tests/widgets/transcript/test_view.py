import asyncio
import contextlib
import re

from textual.app import App

from buddy.agent.branching import points, rewind
from buddy.events.calls import ToolCall, ToolOutput, ToolResult, ToolStart
from buddy.events.conversation import (
    AssistantMessage,
    CallDelta,
    Compacted,
    ReasoningDelta,
    Retry,
    TextDelta,
    UserMessage,
)
from buddy.events.sessions import TurnEnd
from buddy.events.workflows import StepEnded
from buddy.widgets.transcript import Transcript
from buddy.widgets.transcript.view import KEPT_ENTRIES
from tests.support.rig import call, say, until


class Stage(App):
    """A transcript that hears a real session."""

    def compose(self):
        self.transcript = Transcript()
        yield self.transcript

    @property
    def strips(self):
        return self.transcript.render_lines(self.transcript.size.region)

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips)

    async def see(self, text):
        await until(lambda: text in self.text)

    async def click_on(self, text):
        await self.pilot.click(offset=(5, self.text[: self.text.index(text)].count("\n")))


@contextlib.asynccontextmanager
async def watching(rig, *, at=None, size=(70, 24), **options):
    session = rig.session if rig.service else await rig.start(**options)
    stage = Stage()
    async with stage.run_test(size=size) as stage.pilot:
        stop = rig.workspace.kernel.bus.on("*", stage.transcript.feed)
        await stage.transcript.open(session.store, session.info.head, at=at)
        yield stage
        stop()


def steps(numbers):
    for number in numbers:
        yield AssistantMessage(text=f"Reply {number}.")
        yield ToolCall(call=f"c{number}", name="look", arguments={}, title=f"file-{number}")
        yield ToolResult(call=f"c{number}", name="look", content="seen")


async def log(rig, *events):
    """Write and announce events as they are, with no turn around them."""
    if not rig.service:
        await rig.start()
    await rig.session.store.append(rig.session.info, *events)
    for event in events:
        rig.session.emit(event)


def replies(stage):
    return [int(number) for number in re.findall(r"Reply (\d+)", stage.text)]


async def test_a_turn_looks_the_same_live_and_reopened(rig):
    rig.write("a.txt", "old\n")
    async with watching(rig) as stage:
        edit = call("edit_file", path="a.txt", old_text="old", new_text="new")
        reads = call("read_file", path="a.txt"), call("read_file", path="absent")
        await rig.turn(*reads, edit, say("**Edited** [/x]", reasoning="Quite easy."), text="改一下")
        await stage.see("Done in")
        live = stage.text
        assert re.search(r"▌ 改一下.*✓ read_file a.txt.*✗ read_file absent +not found.*\+1 -1", live, re.DOTALL)
        assert live.index("Quite easy.") < live.index("Edited [/x]") and "+new" not in live
        await stage.transcript.open(rig.session.store, rig.session.info.head)
        assert stage.text == live
        await stage.click_on("edit_file")
        await stage.see("1 +new")
        assert "│ old\n" not in stage.text
        stage.transcript.toggle_details()
        await stage.see("│ old\n")
        stage.transcript.toggle_details()
        assert stage.text == live


async def test_a_decision_shows_on_its_step(rig):
    rig.write("a.txt", "x")
    async with watching(rig) as stage:
        asked = await rig.use("delete_file", path="a.txt")
        await stage.see("waiting for approval")
        await rig.decide(asked, "rejected", reason="I need it")
        await stage.see("I need it")
        assert re.search(r"⊘ delete_file a.txt +rejected", stage.text)


async def test_a_running_step_shows_its_output_and_stops_moving_when_the_turn_ends(rig):
    async with watching(rig) as stage:
        rig.session.emit(CallDelta(name="shell", size=200_000))
        await stage.see("200.0 KB")
        await log(rig, AssistantMessage(text=""), ToolCall(call="c", name="shell", arguments={}), ToolStart(call="c"))
        for text in ("10%\r\x1b[3", "1m99%"):
            rig.session.emit(ToolOutput(call="c", text=text))
        await stage.see("│ 99%")
        assert "running" in stage.text and "KB" not in stage.text
        await log(rig, TurnEnd(reason="failed", message="The key was refused."))
        await stage.see("✗ The key was refused.")
        await until(lambda: stage.transcript._timer is None)
        assert "running" not in stage.text


async def test_a_retry_voids_what_had_streamed(rig):
    async with watching(rig) as stage:
        rig.session.emit(ReasoningDelta(text="Pondering"))
        rig.session.emit(TextDelta(text="Half an ans"))
        await stage.see("Half an ans")
        await log(rig, Retry(reason="It broke.", attempt=1, wait=2))
        rig.session.emit(TextDelta(text="Whole"))
        await stage.see("Whole")
        assert "It broke." in stage.text and "Half" not in stage.text and "Pondering" not in stage.text


async def test_a_long_message_and_a_summary_fold(rig):
    message = UserMessage(text="".join(f"row {n}\n" for n in range(14)), attachments=[{"name": "plan.md"}])
    await log(rig, message, Compacted(method="summary", summary="The gist.", tokens_before=9000, tokens_after=800))
    async with watching(rig) as stage:
        assert "plan.md" in stage.text and "9.0k" in stage.text
        assert "row 13" not in stage.text and "The gist." not in stage.text
        stage.transcript.toggle_details()
        assert "row 13" in stage.text and "The gist." in stage.text


async def test_what_arrives_while_it_opens_is_shown_once(rig):
    async with watching(rig) as stage:
        session, transcript = rig.session, stage.transcript
        await log(rig, old := UserMessage(text="question"))
        opening = transcript.open(session.store, session.info.head, text="one ")
        for event in (old, TextDelta(text="two")):
            transcript.feed(event)
        transcript.note("a note")
        await opening
        assert stage.text.split() == ["▌", "question", "one", "two", "a", "note"]
        await log(rig, AssistantMessage(text="one two"))
        await transcript.open(session.store, session.info.head, text="one two")
        assert stage.text.count("one two") == 1


async def test_history_loads_as_it_is_scrolled_to_and_is_dropped_again(rig):
    await log(rig, *steps(range(300)))
    async with watching(rig, size=(70, 60)) as stage:
        timeline, seen = stage.transcript._viewport.timeline, set(replies(stage))
        assert 299 in seen and len(timeline.entries) < 100
        while 0 not in seen:
            stage.transcript.page_up()
            before = stage.text
            await stage.workers.wait_for_complete()
            assert stage.text == before
            seen.update(replies(stage))
        assert seen == set(range(300)) and "○" not in stage.text
        await stage.click_on("Jump to the end")
        assert replies(stage)[-1] == 299 and len(timeline.entries) < 2 * KEPT_ENTRIES
        while 0 not in replies(stage):
            stage.transcript.page_up()
            await stage.workers.wait_for_complete()
        assert len(timeline.entries) == 600


async def test_it_holds_still_when_scrolled_up_and_follows_again_at_the_bottom(rig):
    async with watching(rig) as stage:
        rig.session.emit(TextDelta(text="".join(f"Reply {n}\n\n" for n in range(50))))
        await stage.see("Reply 49")
        stage.transcript.page_up()
        before = stage.text
        rig.session.emit(TextDelta(text="Reply 50"))
        await until(lambda: stage.transcript._timer is None)
        assert stage.text == before
        await stage.pilot.resize_terminal(40, 24)
        assert stage.text.split() == before.split()
        stage.transcript.page_down()
        stage.transcript.page_down()
        rig.session.emit(TextDelta(text="\n\nmore" * 30 + " the end"))
        await stage.see("the end")


async def test_it_opens_at_an_early_message(rig):
    await log(rig, *(events := list(steps(range(200)))))
    async with watching(rig, at=events[30].id) as stage:
        assert replies(stage)[0] == 10


async def test_a_rewind_takes_a_turn_away_and_a_search_still_opens_it(rig):
    async with watching(rig) as stage:
        await rig.turn(say("kept"))
        await rig.turn(say("regretted"))
        await rewind(rig.session, (await points(rig.session))[-1])
        await stage.see("Rewound to here")
        assert "kept" in stage.text and "regretted" not in stage.text
        await stage.transcript.open(rig.session.store, rig.session.info.head, at=rig.of("message/assistant")[-1].id)
        assert re.search("was rewound.*regretted", stage.text, re.DOTALL)


async def test_a_selection_is_copied_without_margins_or_wrapping(rig):
    command = "echo 你好 " + "argument " * 9 + "end"
    await log(rig, AssistantMessage(text=f"```\n{command}\n  second\n```"))
    async with watching(rig) as stage:
        plain = stage.strips[0]
        await stage.pilot.mouse_down(offset=(0, 0))
        await stage.pilot.hover(offset=(60, 2))
        await stage.pilot.mouse_up(offset=(60, 2))
        assert stage.screen.get_selected_text() == f"{command}\n  second"
        assert stage.strips[0] != plain and stage.strips[0].text == plain.text
        await stage.pilot.double_click(offset=(9, 1))
        assert stage.screen.get_selected_text() == f"{command}\n  second"


async def test_it_is_redrawn_in_a_new_theme(rig):
    await log(rig, AssistantMessage(text="## Title"))
    async with watching(rig) as stage:
        for theme, colour in (("nord", "#88c0d0"), ("solarized-light", "#268bd2")):
            stage.theme = theme
            await until(lambda c=colour: any(s.text == "Title" and s.style.color.name == c for s in stage.strips[0]))


async def test_the_users_own_command_shows_its_output_once(rig):
    async with watching(rig) as stage:
        await rig.session.start("shell", command="echo $((6 * 7))x")
        await asyncio.wait_for(rig.session.wait(), 30)
        await stage.see("Done in")
        assert stage.text.count("42x") == 1


async def test_a_workflow_steps_fields_are_listed(rig):
    async with watching(rig) as stage:
        await rig.session.record(StepEnded(key="1", step="draft", output='{"title": "VPN", "risk": "low"}'))
        await stage.see("risk: low")
        assert "{" not in stage.text


async def test_the_users_own_command_shows_just_its_output(rig):
    async with watching(rig) as stage:
        await rig.session.start("shell", "!expr 40 + 2", command="expr 40 + 2")
        await stage.see("│ 42")
        assert "timeout" not in stage.text
