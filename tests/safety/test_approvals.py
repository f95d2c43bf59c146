import time

from buddy.events.calls import ApprovalDecided
from tests.support.program import step
from tests.support.rig import call, say, until


async def test_a_parked_call_goes_on_after_a_restart_under_the_flags_it_started_with(rig):
    await rig.start(allow=["shell(touch b)"])
    asked = await rig.use("shell", command="touch a")
    await rig.restart()
    rig.model.queue[:] = [call("shell", command="touch b"), say("both")]
    assert (await rig.decide(asked)).text == "both"
    assert (rig.work / "a").exists() and (rig.work / "b").exists()


async def test_a_changed_target_needs_a_new_decision(rig):
    rig.write("build/a.o", "x")
    asked = await rig.use("delete_file", path="build", recursive=True)
    thesis = rig.write("build/deep/thesis.md", "years of work")
    assert await rig.decide(asked) is None and thesis.exists()
    again = rig.of("approval/asked")[-1]
    assert again.approval != asked.approval
    await rig.decide(again)
    assert not thesis.exists()


async def test_an_edited_command_needs_a_new_decision_and_the_model_is_told(rig):
    asked = await rig.use("shell", command="touch theirs")
    assert await rig.decide(asked, "superseded", edited={"command": "touch mine"}) is None
    again = rig.of("approval/asked")[-1]
    assert again.command == "touch mine" and not list(rig.work.iterdir())
    await rig.decide(again)
    assert [path.name for path in rig.work.iterdir()] == ["mine"] and "touch mine" in rig.sent()


async def test_a_rejection_holds_even_if_the_mode_then_changes(rig):
    asked = await rig.use("shell", command="touch m")
    await rig.session.set_options(mode="full")
    await rig.decide(asked, "rejected", reason="use git instead")
    assert "use git instead" in rig.sent() and not (rig.work / "m").exists()


async def test_a_new_message_rejects_the_waiting_call(rig):
    await rig.use("shell", command="touch m")
    assert (await rig.turn(say("moved on"))).text == "moved on"
    [approval] = await rig.store.approvals()
    assert approval.state == "rejected" and rig.of("tool/result")[0].error == "denied"


async def test_an_approval_expires(rig, monkeypatch):
    asked = await rig.use("shell", command="touch m")
    monkeypatch.setattr(time, "time", lambda: asked.expires + 1)
    await rig.decide(asked)
    assert "expired" in rig.sent() and not (rig.work / "m").exists()


async def test_on_ask_deny_refuses_and_goes_on(rig):
    await rig.start(on_ask="deny")
    assert (await rig.use("shell", command="touch m")).error == "denied" and not rig.of("approval/asked")


async def test_leaving_keeps_the_question_and_reopening_brings_the_same_one_back(rig):
    session = await rig.start(attended=True)
    rig.model.queue.append(call("shell", command="touch m"))
    await session.send("go")
    await until(lambda: session.approvals)
    [approval] = session.approvals
    await rig.service.close(session.id)
    session = await rig.reopen(session.id)
    await until(lambda: approval in session.approvals)
    await session.store.decide(ApprovalDecided(approval=approval, decision="approved"))  # as another process does
    assert (await session.wait()).reason == "done" and (rig.work / "m").exists()


def test_racing_approvals_run_the_call_once(program):
    program.script(step("shell", command="echo x >> count"), "done")
    parked = program.run("-p", "go")
    [waiting] = program.run("approvals", "--json").json()
    assert parked.status == 3 and f"buddy approve {waiting['id']}" in parked.err
    racers = [program.start("approve", waiting["id"]) for _ in range(3)]
    assert sorted(racer.communicate()[0].strip() for racer in racers) == [b"", b"", b"done"]
    assert (program.work / "count").read_text() == "x\n"
    late = program.run("reject", waiting["id"])
    assert late.status == 1 and "already approved" in late.err


def test_a_parked_turn_keeps_its_patch_and_its_trust(program):
    program.write(".buddy/plugins/hello.py", "import buddy\n@buddy.tool\ndef hello():\n    return 'from the folder'\n")
    patch = program.write(program.root / "p.yaml", "model: {plugin: scripted, replies: [{calls: [{name: hello}]}]}")
    [asked] = program.run("-p", "go", "--json", "--trust", "--patch", patch).of("approval/asked")
    [result] = program.run("approve", asked["approval"][:6], "--json").of("tool/result")
    assert result["content"] == "from the folder"


def test_an_approval_is_not_spent_on_a_turn_that_cannot_go_on(program):
    program.script(step("shell", command="touch m"), "done")
    [asked] = program.run("-p", "go", "--json").of("approval/asked")
    (program.home / "config.yaml").unlink()  # so that there is no model
    assert program.run("approve", asked["approval"]).status == 2
    program.configure()
    assert program.run("approve", asked["approval"]).out == "done\n" and (program.work / "m").exists()


async def test_approving_again_acts_for_a_decider_that_died(rig, program):
    program.script(step("shell", command="echo x >> count"), "done")
    [asked] = program.run("-p", "go", "--json").of("approval/asked")
    await rig.start()
    await rig.store.decide(ApprovalDecided(approval=asked["approval"], decision="approved"))
    assert program.run("approve", asked["approval"]).out == "done\n"
    assert "already approved" in program.run("approve", asked["approval"]).err
    assert (program.work / "count").read_text() == "x\n"
