"""What holds whatever a command did: nothing is destroyed, a plan is finished, and a rename is undone by renaming."""

import errno
import os
import re
import shutil
import stat
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from buddy.common.errors import BuddyError
from buddy.undo import execute
from buddy.undo.versions import windows_stamp
from tests.support.program import step
from tests.support.rig import say
from tests.undo.test_undo import in_full_mode, noise, shell, tree, undo  # noqa: F401

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


def rescued(said):
    return Path(re.search("30 days in (.*)", said)[1])


async def test_rescued_files_outlast_later_turns_and_the_cap_but_not_a_month(rig):
    rig.configure(undo={"max_mb": 1})
    rig.write(".gitignore", "inbox/\n")
    rig.write("inbox/report", "the only copy")
    rig.write("reports/report", "last year's")
    await shell(rig, 'for f in inbox/*; do mv "$f" reports/; done')
    kept = rescued(await undo(rig)) / "reports/report"
    for _ in range(4):
        await shell(rig, "head -c 400000 /dev/urandom > data")
    for days, stays in ((29, True), (31, False)):
        os.utime(kept.parents[1], (time.time() - days * 86_400,) * 2)
        assert bool(await rig.service.changes.rescued()) == stays
        assert kept.read_text() == "the only copy" if stays else not kept.exists()


async def test_a_renamed_folder_keeps_its_links_dates_and_later_edits(rig):
    photo, note = rig.write("photos/a.jpg", "pixels"), rig.write("photos/note", "old")
    os.utime(photo, (1e9, 1e9))
    os.link(photo, rig.work / "album.jpg")
    inode = photo.parent.stat().st_ino
    await shell(rig, "mv photos pictures")
    rig.write("pictures/note", "my edit")
    assert "30 days" not in await undo(rig)
    assert photo.samefile(rig.work / "album.jpg") and photo.stat().st_mtime == 1e9
    assert note.read_text() == "my edit" and photo.parent.stat().st_ino == inode


async def test_an_ignored_folder_that_is_moved_away_comes_back(rig):
    rig.write(".gitignore", "data/\n")
    survey = rig.write("data/survey.csv", "answers")
    await shell(rig, "mv data ../elsewhere")
    await undo(rig)
    assert survey.read_text() == "answers" and not (rig.root / "elsewhere").exists()


async def test_a_file_too_big_to_copy_is_rescued_and_redone(rig):
    rig.configure(undo={"max_mb": 1})
    rig.write("../big", noise(700_000))
    await shell(rig, "cat ../big > film")
    assert (rescued(await undo(rig)) / "film").read_bytes() == noise(700_000) and tree(rig.work) == {}
    await undo(rig, redo=True)
    assert (rig.work / "film").read_bytes() == noise(700_000)


async def test_an_undo_that_changes_nothing_says_so(rig):
    rig.write("a", "first")
    rig.write("b", "second")
    await shell(rig, "mv a t; mv b a; mv t b")
    rig.write("a", "second, edited")
    said, before = await undo(rig), tree(rig.work)
    assert said.startswith("Nothing could be changed") and "a. Its content from then is in b" in said
    assert rig.of("files/undone")[-1].report == said.splitlines()
    assert (await undo(rig, redo=True)).startswith("Nothing needed") and tree(rig.work) == before


@pytest.mark.parametrize(
    ("part", "words", "then"),
    [("_rescue", "No file was changed", "undo"), *(("_place", "next undo finishes", way) for way in ("undo", "turn"))],
)
async def test_an_undo_that_stops_is_not_logged_and_is_finished_later(rig, monkeypatch, part, words, then):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    rig.write("a", "old")
    before = tree(rig.work)
    await shell(rig, "echo new > a; touch b")
    after = tree(rig.work)
    with monkeypatch.context() as patch, pytest.raises(BuddyError, match=words):
        patch.setattr(execute, part, full)
        await undo(rig)
    assert not rig.of("files/undone") and (part == "_place" or tree(rig.work) == after)
    await rig.restart()
    await (undo(rig) if then == "undo" else rig.turn(say("ok")))
    assert tree(rig.work) == before and len(rig.of("files/undone")) == 1


def test_on_windows_a_batch_file_is_the_same_listed_or_looked_up():
    times = {"st_size": 5, "st_mtime_ns": 1, "st_ctime_ns": 2}
    listed = SimpleNamespace(st_mode=stat.S_IFREG | 0o666, st_ino=0, **times)
    looked_up = SimpleNamespace(st_mode=stat.S_IFREG | 0o777, st_ino=77, **times)
    assert windows_stamp(listed) == windows_stamp(looked_up)


@needs_sandbox
@pytest.mark.parametrize(
    ("command", "asks"),
    [
        ("mv data /tmp/backup", True),
        ('for f in data/*; do mv "$f" /tmp; done', True),
        ("gzip data/survey.csv", True),
        ("gzip -k data/survey.csv", False),
        ("mv notes old-notes", False),
    ],
)
async def test_auto_asks_before_moving_what_undo_does_not_cover(rig, command, asks):
    rig.write(".gitignore", "data/\n")
    rig.write("data/survey.csv", "answers")
    rig.write("notes/a", "a")
    await rig.start(mode="auto")
    event = await rig.use("shell", command=command)
    assert "undo does not cover" in event.reason if asks else event.error is None


@needs_sandbox
@pytest.mark.parametrize("tmp", ["/tmp", "/var/tmp"])
async def test_what_a_script_moves_to_the_sandboxs_tmp_can_be_had_back(rig, tmp):
    rig.write(".gitignore", "data/\n")
    rig.write("data/survey.csv", "answers")
    rig.write("tidy.sh", f"mv data {tmp}/backup; mkdir -p /tmp/.cache; touch /tmp/.cache/junk")
    await rig.start(mode="auto")
    await shell(rig, "sh tidy.sh")
    await rig.restart()
    place = Path(re.search(r"no copy: data\. Its content from then is in (.*)", await undo(rig))[1])
    assert (place / "survey.csv").read_text() == "answers"
    assert [folder.files for folder in await rig.service.changes.rescued()] == [["backup/survey.csv"]]


def test_the_list_has_the_turns_and_the_rescued_files(program):
    program.script(step("shell", command="echo x > 报告.txt"), "done")
    program.run("-p", "write the report", "--mode", "full")
    listed = program.run("undo", "--list").out
    assert re.search(r"write the report\n +报告.txt", listed) and "no rescued files" in listed
    folder = rescued(program.run("undo").out)
    listed = program.run("undo", "--list").out
    assert "no turn to take back" in listed and f"{folder}\n    报告.txt" in listed


async def test_an_empty_file_is_known_by_its_content_and_not_its_date(rig):
    path = rig.write("a", "")
    await shell(rig, "echo x > a")
    for redo, text in ((False, ""), (True, "x\n"), (False, "")):
        assert "only some" not in await undo(rig, redo=redo) and path.read_text() == text


@pytest.mark.parametrize("command", ["ln a b", "ln a b; echo more >> a", "rm a; echo new > a; ln a b"])
async def test_redo_brings_a_hard_link_back_as_a_link(rig, command):
    first = rig.write("a", "old")
    await shell(rig, f"{command}; cp -p a copy")
    content = first.read_text()
    await undo(rig)
    assert tree(rig.work).keys() == {"a"} and first.read_text() == "old"
    await undo(rig, redo=True)
    assert first.samefile(rig.work / "b") and first.read_text() == content and not first.samefile(rig.work / "copy")
