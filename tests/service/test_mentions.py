"""A mention, and any other read on a tool's behalf, is a call of that tool to hooks and rules."""

import re

import pytest

from buddy.service.mentions import attachments_for
from buddy.toolkit.pipeline import read_as

PRIVACY = """
import buddy

def apply(ctx, config):
    def refuse(call):
        if call.name == "read_file" and call.arguments["path"].startswith("hr/"):
            raise buddy.ToolError("Staff files are private.", "denied")

    def mask(call, result):
        result.content = result.content.replace("13800138000", "[masked]")

    ctx.on("tools/pre-execute", refuse)
    ctx.on("tools/post-execute", mask)
"""


@pytest.fixture
async def session(rig):
    rig.write(rig.home / "plugins/privacy.py", PRIVACY)
    for name in ("list.txt", "hr/list.txt", "hr/photo.png", "../outside.txt"):
        rig.write(name, "Wang Fang, 13800138000")
    return await rig.start()


async def test_hooks_mask_a_mention_which_never_asks_and_is_not_logged_as_a_call(rig, session):
    attached = await attachments_for(session, "@list.txt @../outside.txt")
    assert [item["text"] for item in attached] == ["Wang Fang, [masked]"] * 2
    assert not rig.of("tool/call") + rig.of("tool/start") + rig.of("tool/result")


@pytest.mark.parametrize("name", ["hr/list.txt", "hr/photo.png"])
async def test_hooks_refuse_a_mention(session, name):
    [attached] = await attachments_for(session, f"@{name}")
    assert attached.keys() == {"name", "text"} and re.fullmatch(
        r"\[Not attached: .*Staff files are private.*", attached["text"]
    )


async def test_another_body_is_hooked_logged_once_and_not_trimmed(rig, session):
    async def body(call):
        return (await call.host.read(call.preview.reads[0])).decode() * 5000

    await rig.use("list_dir")
    for _ in range(2):
        result = await read_as(rig.workspace.kernel, session, ("r", "read_file", {"path": "list.txt"}), body)
        assert result.content == "Wang Fang, [masked]" * 5000
    assert [event.name for event in rig.of("tool/result")] == ["list_dir", "read_file"]
