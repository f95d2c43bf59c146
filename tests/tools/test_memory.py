import pytest

from buddy.common.errors import BuddyError
from tests.support.rig import say


async def later_session(rig):
    await rig.aclose()
    await rig.turn(say("hello"))
    return rig.sent()


@pytest.mark.parametrize("mode", ["plan", "careful", "default", "auto"])
async def test_a_note_is_asked_about_and_reaches_later_sessions(rig, mode):
    await rig.start(mode=mode)
    asked = await rig.use("remember", text="我叫王芳\n# 日期写成 2026年1月")
    assert asked.type == "approval/asked" and "我叫王芳" in asked.title and not asked.rules
    assert not (rig.home / "memory.md").exists()
    await rig.decide(asked)
    assert "我叫王芳" in rig.of("session/notice")[-1].text
    assert "- 我叫王芳 # 日期写成 2026年1月" in await later_session(rig)


async def test_a_folders_note_stays_in_that_folder(rig):
    await rig.start(mode="full")
    assert (await rig.use("remember", text="Amounts are in yuan", scope="folder")).error is None
    await rig.command("/remember Call me Fang")
    assert "in yuan" in await later_session(rig)
    rig.work = rig.work.with_name("other")
    rig.work.mkdir()
    sent = await later_session(rig)
    assert "Call me Fang" in sent and "in yuan" not in sent


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
async def test_notes_that_the_user_wrote_are_listed_and_removed(rig, encoding):
    text = "# 我的笔记\r\n\r\n* 报告用中文写\r\n金额保留两位小数\r\n\r\n"
    text += f"## D:\\别处\r\n- 不在这里\r\n## {rig.work}\r\n1. 先看台账\r\n"
    (rig.home / "memory.md").write_bytes(text.encode(encoding))
    await rig.start()
    await rig.command("/remember --here 再看合同")
    listed = "1. 报告用中文写\n2. 金额保留两位小数\n3. 先看台账 (this folder)\n4. 再看合同 (this folder)\n"
    assert (await rig.command("/memory")).startswith(listed)
    with pytest.raises(BuddyError, match="from 1 to 4"):
        await rig.command("/memory remove 5")
    await rig.command("/memory remove 1 3")
    kept = f"# 我的笔记\n\n金额保留两位小数\n\n## D:\\别处\n- 不在这里\n## {rig.work}\n- 再看合同\n"
    assert (rig.home / "memory.md").read_bytes() == kept.replace("\n", "\r\n").encode(encoding)


async def test_notes_in_a_western_code_page_keep_their_bytes(rig):
    old = "- Invoices go to Renée at the Genève office\n".encode("cp1252")
    (rig.home / "memory.md").write_bytes(old)
    await rig.start()
    await rig.command("/remember Use € at the café")
    with pytest.raises(BuddyError, match="as UTF-8"):
        await rig.command("/remember 用中文")
    assert (rig.home / "memory.md").read_bytes() == old + "- Use € at the café\n".encode("cp1252")
    assert "Genève" in await later_session(rig)


async def test_a_new_note_only_adds_to_the_end_of_the_request(rig):
    await rig.turn(say("hello"))
    before = list(rig.model.requests[-1].messages)
    await rig.command("/remember Be brief")
    await rig.turn(say("yes"))
    assert rig.model.requests[-1].messages[: len(before)] == before and "Be brief" in rig.sent()
    await rig.command("/memory remove 1")
    await rig.turn(say("yes"))
    assert "removed all their notes" in rig.sent()


async def test_the_total_is_capped_however_the_notes_got_there(rig):
    rig.configure(notes={"limit": 10})
    await rig.start(mode="full")
    for _ in range(2):
        await rig.command("/remember 12345678")
    assert "full" in (await rig.use("remember", text="one more")).content
    assert (await rig.use("remember", text=" ")).error == "bad_arguments"
    (rig.home / "memory.md").write_text("- 12345678\n- by hand\n")
    sent = await later_session(rig)
    assert "12345678" in sent and "by hand" not in sent and "too long" in rig.of("session/notice")[-1].text


async def test_a_note_is_shown_as_it_is_written(rig):
    await rig.start()
    for command in (r"/remember Name it *date*_[v1](a) in D:\_a\b_c", "/memory", "/memory remove 1"):
        assert r"Name it \*date\*\_\[v1\](a) in `D:\_a\b_c`" in await rig.command(command)
