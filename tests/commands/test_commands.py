import pytest
from PIL import Image

from buddy.common.errors import BuddyError
from buddy.service.mentions import attachments_for
from tests.support.rig import say


async def test_mentions_attach_files_folders_and_images(rig):
    rig.write("docs/年度 报告.txt", "收入增长了。".encode("gbk"))
    Image.new("RGB", (40, 40)).save(rig.work / "logo.png")
    session = await rig.start()
    text = '看@"docs/年度 报告.txt"，and @docs. Mail me@logo.png about @property'
    rig.model.sees_images = True
    attachments = await attachments_for(session, text) + await attachments_for(session, "@logo.png")
    assert [item["name"] for item in attachments] == ["docs/年度 报告.txt", "docs", "logo.png"]
    await session.send(text, attachments)
    await session.wait()
    assert "收入增长了" in rig.sent() and "data:image/png" in rig.sent()
    assert (await rig.service.records.latest()).title.startswith("看")


async def test_a_deny_rule_covers_attachments_too(rig):
    rig.configure(permissions={"deny": ["read_file(private/*)"]})
    rig.write("private/a.txt", "x")
    [attached] = await attachments_for(await rig.start(), "@private/a.txt")
    assert attached["text"].startswith("[Not attached: Not run: the user's rule")


async def test_the_users_own_command_runs_unasked_and_the_model_sees_its_output(rig):
    session = await rig.start()
    await session.start("shell", "!echo $((6 * 7))", command="echo $((6 * 7))")
    await session.wait()
    assert not rig.model.requests
    await rig.turn(say("ok"))
    assert "42" in rig.sent()


async def test_a_chosen_model_outlives_a_restart_but_a_mode_does_not(rig):
    await rig.turn(say("ok"))
    await rig.command("/model other")
    await rig.command("/thinking high")
    await rig.session.set_options(mode="full")
    options = (await rig.restart()).options
    assert (options.model, options.thinking, options.mode) == ("other", "high", "default")


async def test_export_never_overwrites(rig):
    await rig.turn(say("```\ncode\n```"))
    await rig.command("/rename 周报")
    await rig.command("/export out.md")
    assert (rig.work / "out.md").read_text().startswith("# 周报")
    with pytest.raises(BuddyError, match="another file"):
        await rig.command("/export out.md")
