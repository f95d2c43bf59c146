"""The model cannot overwrite what it has not seen."""

import pytest

from buddy.text import secrets
from buddy.toolkit.progress import Parked
from buddy.toolkit.seen import Seen

LEDGER = "".join(f"{number},customer {number}\n" for number in range(3000))
MASK = """
def apply(ctx, config):
    def mask(call, result):
        result.content = result.content.replace("13800138000", "[masked]")

    ctx.on("tools/post-execute", mask)
"""


async def replace(rig):
    return await rig.use("write_file", path="a.csv", content="short\n")


async def test_a_file_read_in_part_needs_a_question_that_says_how_much_would_go(rig):
    ledger = rig.write("a.csv", LEDGER)
    await rig.use("read_file", path="a.csv", limit=1000)
    await rig.use("edit_file", path="a.csv", old_text="\n5,customer 5\n", new_text="\n5,a\n5,b\n")
    await rig.restart()
    asked = await replace(rig)
    assert "2,000 of its 3,001 lines" in asked.reason and not asked.rules
    await rig.decide(asked)
    assert ledger.read_text() == "short\n"
    assert (await rig.use("write_file", path="a.csv", content="again")).type == "tool/result"


async def test_pages_add_up_in_any_order_and_across_an_edit(rig):
    rig.write("a.csv", LEDGER)
    await rig.use("read_file", path="a.csv", offset=2001)
    await rig.use("read_file", path="a.csv", limit=1000)
    await rig.use("edit_file", path="a.csv", old_text="\n5,customer 5\n", new_text="\n")
    await rig.use("read_file", path="a.csv", offset=1000, limit=1000)
    assert (await replace(rig)).content == "Replaced a.csv."


@pytest.mark.parametrize(
    "content",
    [bytes(range(256)) * 9, "x" * 40_000, f"key={secrets.REDACTED}\n", "Wang Fang,13800138000\n"],
    ids=["binary", "cut", "redacted", "masked"],
)
async def test_what_was_not_shown_as_it_is_counts_as_unseen(rig, content):
    rig.write("a.csv", content)
    rig.write(rig.home / "plugins/privacy.py", MASK)
    await rig.use("read_file", path="a.csv")
    await rig.use("read_file", path="a.csv")
    assert "would be lost" in (await replace(rig)).reason


async def test_a_damaged_document_is_replaced_only_after_a_question(rig):
    rig.write("a.docx", b"PK\3\4 and no more")
    assert (await rig.use("read_file", path="a.docx")).error
    assert "would be lost" in (await rig.use("write_file", path="a.docx", content="new")).reason


@pytest.mark.parametrize("options", [{"mode": "full"}, {"allow": ["write_file(a.csv)"]}])
async def test_full_mode_and_an_allow_rule_do_not_ask(rig, options):
    rig.write("a.csv", LEDGER)
    await rig.start(**options)
    await rig.use("read_file", path="a.csv", limit=1)
    assert (await replace(rig)).content == "Replaced a.csv."


async def test_a_programs_call_is_asked_about_as_a_models_is(rig):
    rig.write("a.csv", LEDGER)
    await rig.use("read_file", path="a.csv", limit=1)
    with pytest.raises(Parked):
        await rig.session.call("step", "write_file", {"path": "a.csv", "content": ""})
    assert "would be lost" in rig.of("approval/asked")[-1].reason and (rig.work / "a.csv").read_text() == LEDGER


def test_what_the_first_release_stored_counts_as_seen_whole():
    assert Seen.parse("abc gb18030") == Seen("abc", "gb18030", spans=None)
