"""Office files with a password to open."""

import asyncio
from functools import cache

from buddy import office
from buddy.events.calls import ApprovalDecided, PasswordAsked
from buddy.office import encryption
from buddy.service.client import Client
from buddy.toolkit.tool import TOOLS
from tests.office.edited_files import op
from tests.office.prose_files import para, read, word
from tests.support.rig import until

SECRET = " 芝麻 zq7 "


@cache
def locked(password=SECRET):
    return encryption.encrypt(office.create("xlsx", "Name,Pay\nAnn,410", {}).data, password)


async def person(rig, *answers, delay=0):
    """Give these answers in turn, and return what was asked."""
    prompts = []
    for answer in answers:
        await until(lambda: rig.session.approvals)
        [asked] = rig.session.approvals.values()
        assert isinstance(asked, PasswordAsked)
        prompts.append(asked.title)
        await asyncio.sleep(delay)
        decision = ApprovalDecided(
            approval=asked.approval, decision="approved" if answer else "rejected", reason=answer
        )
        assert await rig.service.decide(rig.session.id, decision)
        await until(lambda asked=asked: asked.approval not in rig.session.approvals)
        assert not await rig.service.decide(rig.session.id, decision)
    return prompts


async def at_the_window(rig):
    await rig.start(mode="full")
    rig.session = rig.live(await rig.service.new(client=Client("test", attended=True, masks_input=True)))
    return rig.write("pay.xlsx", locked())


async def test_the_password_is_asked_once_and_is_kept_nowhere(rig, caplog):
    path = await at_the_window(rig)
    result, prompts = await asyncio.gather(rig.use("read_file", path="pay.xlsx"), person(rig, "wrong zq7", SECRET))
    assert "Ann,410" in result.content and "pay.xlsx" in prompts[0] and "Try again" in prompts[1]
    result = await rig.use("edit_document", path="pay.xlsx", edits=[op("set", at="B2", values=[[500]])])
    assert "same password" in result.content and encryption.decrypt(path.read_bytes()) is None
    assert "Ann,500" in read(encryption.decrypt(path.read_bytes(), [SECRET]).data)
    assert "['Ann', 500]" in (await rig.use("script", code="print(read_table('pay.xlsx'))")).content
    assert "Ann" not in (await rig.use("grep", pattern="500")).content  # a search never uses the password
    stored = b"".join(file.read_bytes() for file in rig.home.rglob("*") if file.is_file())
    assert b"zq7" not in stored and "zq7" not in f"{rig.events}{rig.sent()}{caplog.text}"

    rig.session = rig.live(await rig.service.new())
    result = await rig.use("read_file", path="pay.xlsx")
    assert result.error and "nobody can be asked" in result.content


async def test_the_files_of_a_split_keep_the_password(rig):
    path = await at_the_window(rig)
    await asyncio.gather(rig.use("read_file", path="pay.xlsx"), person(rig, SECRET))
    await rig.use("edit_document", path="pay.xlsx", edits=[op("split", by="Name", to="{value}.xlsx")])
    part = path.with_name("Ann.xlsx").read_bytes()
    assert encryption.decrypt(part) is None and "Ann,410" in read(encryption.decrypt(part, [SECRET]).data)
    assert path.read_bytes() == locked()


async def test_declining_leaves_the_file_closed_and_waiting_takes_no_time_from_the_tool(rig):
    await at_the_window(rig)
    tools = rig.workspace.kernel.items(TOOLS)
    object.__setattr__(tools["read_file"], "timeout", 0.3)
    result, _ = await asyncio.gather(rig.use("read_file", path="pay.xlsx"), person(rig, "", delay=0.4))
    assert result.error == "denied" and "did not give its password" in result.content


async def test_excels_own_password_needs_nobody(rig):
    path = rig.write("a.xlsx", locked("VelvetSweatshop"))
    assert "Ann,410" in read(path.read_bytes())
    await rig.use("read_file", path="a.xlsx")
    result = await rig.use("edit_document", path="a.xlsx", edits=[op("set", at="B2", values=[[7]])])
    assert "password" not in result.content and encryption.decrypt(path.read_bytes()).password == "VelvetSweatshop"


def test_a_very_small_file_survives_encryption():
    assert read(encryption.decrypt(encryption.encrypt(word(para("tiny")), "x"), ["x"]).data) == "tiny"
