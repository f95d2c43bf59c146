"""What each built-in channel makes of its service's events, and a plugin's own channel in the installed program."""

import json
import os

import pytest

from buddy.chat.channels import dingtalk, feishu
from buddy.common.errors import BuddyError
from tests.support import puppet
from tests.support.chat_services import APP, DingTalk, Feishu
from tests.support.rig import until

PIGEON = """
import asyncio
from buddy.contracts import ChatMessage

class Pigeon:
    has_buttons, largest_file = False, 1000

    def __init__(self, folder):
        self.folder = folder

    async def listen(self, inbox):
        await inbox.receive(ChatMessage("1", "ann", "let me in", name="Ann"))
        while not (self.folder / "added").exists():
            await asyncio.sleep(0.1)
        await inbox.receive(ChatMessage("2", "ann", "coo"))
        await asyncio.Future()

    async def send(self, reply):
        with (self.folder / "replies").open("a") as file:
            print(reply.person, reply.text, file=file)

def apply(ctx, config):
    ctx.chat_channel("pigeon", Pigeon(ctx.folder))
"""


def test_feishus_rich_text_keeps_its_links_and_pictures():
    lines = [[{"tag": "text", "text": "看 "}, {"tag": "a", "text": "这里", "href": "https://example.com"}]]
    content = json.dumps({"title": "周报", "content": [*lines, [{"tag": "img", "image_key": "img_1"}]]})
    body = {"message_id": "om_1", "chat_type": "p2p", "message_type": "post", "content": content}
    message = feishu._message({"message": body, "sender": {"sender_type": "user", "sender_id": {"open_id": "ou_li"}}})
    assert message.text == "周报\n看 这里 (https://example.com)"
    assert [file.key for file in message.files] == ["om_1 image img_1"]


def test_dingtalk_reads_rich_text_and_serves_no_other_organisation():
    content = {"richText": [{"text": "看图"}, {"type": "picture", "downloadCode": "code"}]}
    data = {"msgId": "1", "conversationType": "1", "senderStaffId": "li", "msgtype": "richText", "content": content}
    message = dingtalk._message(data)
    assert (message.text, [file.key for file in message.files]) == ("看图", ["code"])
    assert dingtalk._message(data | {"chatbotCorpId": "ours", "senderCorpId": "theirs"}) is None


@pytest.mark.parametrize(("service", "channel"), [(Feishu, feishu.FeishuChannel), (DingTalk, dingtalk.DingTalkChannel)])
async def test_a_wrong_secret_says_what_to_check(service, channel):
    async with service() as app:
        with pytest.raises(BuddyError, match=r"Cannot connect.*_secret"):
            await channel(APP, "wrong", app.url, os.environ).listen(None)


async def test_a_plugins_channel_is_served_and_its_stranger_added_by_one_command(program):
    program.write(program.home / "plugins" / "pigeon.py", PIGEON)
    program.configure(model={"plugin": puppet.__file__}, chat={"people": {}})
    replies, worker = program.write("replies", ""), program.start("worker")
    await until(lambda: "this code" in replies.read_text(), 60)
    added = program.run("people", "add", replies.read_text().split()[-1])
    assert "Added Ann" in added.err and (program.root / "user" / "Buddy" / "Ann").is_dir()
    program.write("added", "")
    await until(lambda: "ann #1 coo" in replies.read_text(), 60)
    worker.terminate()
    assert worker.wait(30) == 0
