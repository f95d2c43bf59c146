"""Undo, with real commands on real files."""

import os
import random
import re
import shutil
import stat
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from buddy.commands.safety import take_back
from buddy.common.errors import BuddyError
from buddy.host.base import HOST
from buddy.undo import scan
from tests.support.program import step
from tests.support.rig import call, calls, say, until


@pytest.fixture(autouse=True)
def in_full_mode(rig):
    rig.configure(permissions={"mode": "full"})


def tree(folder):
    """Everything that undo promises to put back."""
    found = {}
    for path in folder.rglob("*"):
        content = os.readlink(path) if path.is_symlink() else None if path.is_dir() else path.read_bytes()
        found[path.relative_to(folder).as_posix()] = (stat.S_IMODE(path.lstat().st_mode), content)
    return found


async def shell(rig, command):
    result = await rig.use("shell", command=command)
    assert result.error is None, result.content


async def undo(rig, redo=False):
    return "\n".join((await take_back(rig.session, redo=redo)).for_user())


def notices(rig):
    return " ".join(event.text for event in rig.of("session/notice"))


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


COMMANDS = [
    "rm -r docs; echo new > a.txt; mkdir -p x/y; echo z > x/y/z",
    "mv x 资料 && chmod 700 资料 && chmod +x a.txt && ln -s a.txt link2 && ln -sfn 资料 link",
    "rm a.txt && mkdir a.txt && touch a.txt/inner && rm -r 资料 && echo file > 资料",
    "rm -r a.txt && ln -s empty a.txt; printf x > $'odd\\xff\\nname'; rmdir empty; echo more >> ignored.log",
]


async def test_turns_are_undone_and_redone_one_by_one_across_restarts(rig):
    rig.write("docs/deep/run.sh", "precious").chmod(0o751)
    rig.write("a.txt", "old")
    rig.write("big.bin", noise(2_500_000))
    rig.write("ignored.log", "log")
    rig.write(".gitignore", "*.log\n")
    (rig.work / "empty").mkdir()
    (rig.work / "link").symlink_to("docs")
    states = [tree(rig.work)]
    for command in [*COMMANDS, "rm big.bin"]:
        await shell(rig, command)
        await shell(rig, "ls")
        states.append(tree(rig.work))
    await rig.restart()
    for state in reversed(states[:-1]):
        assert "Kept" not in await undo(rig)
        assert tree(rig.work) == state
    with pytest.raises(BuddyError, match="nothing to undo"):
        await undo(rig)
    await rig.restart()
    for state in states[1:]:
        await undo(rig, redo=True)
        assert tree(rig.work) == state
    with pytest.raises(BuddyError, match="nothing to redo"):
        await undo(rig, redo=True)


CHANGES = [
    *("rm -rf {}", "mkdir -p {}", "echo $RANDOM > {}", "echo more >> {}", "chmod 750 {}", "mv -T {} {}"),
    *(
        "cp -rT {} {}",
        "ln -sfnT no/where {}" if os.name != "nt" else "touch {}",
        "mkdir -p {0} && echo $RANDOM > {0}/a",
    ),
]


@pytest.mark.parametrize("seed", range(6))
async def test_any_series_of_changes_is_undone_and_redone_exactly(rig, seed):
    chance, names = random.Random(seed), ["a", "b", "c", "a/a", "a/b", "b/a", "b/a/a"]
    for name in ("a/a", "b/a/a", "c"):
        rig.write(name, name)

    def random_call():
        one, other = chance.sample(names, 2)
        if chance.random() < 0.3:
            moves = [{"source": one, "target": other}, {"source": chance.choice(names), "target": one}]
            return call("move_files", moves=moves[: chance.randint(1, 2)])
        if chance.random() < 0.1:
            return call("delete_file", path=one, recursive=True)
        return call("shell", command="; ".join(m.format(*chance.sample(names, 2)) for m in chance.sample(CHANGES, 2)))

    states = [tree(rig.work)]
    for _ in range(4):
        logged = len(rig.of("files/changed"))
        await rig.turn(random_call(), random_call(), random_call(), say("done"))
        states += [tree(rig.work)] * (len(rig.of("files/changed")) > logged)
    for redo, expected in ((False, states[-2::-1]), (True, states[1:])):
        for state in expected:
            assert (await take_back(rig.session, redo=redo)).complete and tree(rig.work) == state


async def test_a_turn_with_many_tools_and_a_subagent_is_one_step(rig):
    rig.write("a.txt", "one")
    rig.write("old/b.txt", "b")
    before = tree(rig.work)
    await rig.turn(
        calls(("read_file", {"path": "a.txt"}), ("edit_file", {"path": "a.txt", "old_text": "one", "new_text": "two"})),
        call("move_files", moves=[{"source": "a.txt", "target": "new/deep/a.txt"}, {"source": "old", "target": "o"}]),
        call("shell", command="echo three >> new/deep/a.txt"),
        call("subagent", task="write c"),
        call("write_file", path="made/c.txt", content="c"),
        say("written"),
        call("delete_file", path="o", recursive=True),
        say("done"),
    )
    assert not any(result.error for result in rig.of("tool/result"))
    after = tree(rig.work)
    assert "Kept" not in await undo(rig) and tree(rig.work) == before
    assert "Kept" not in await undo(rig, redo=True) and tree(rig.work) == after
    await rig.turn(say("ok"))
    assert "The user undid" in rig.sent() and "made/c.txt" in rig.sent()


async def test_later_work_is_kept_and_named(rig):
    for name in ("edited", "recreated", "removed", "plain", "sub/file"):
        rig.write(name, "old")
    await shell(rig, "rm recreated sub/file; echo new | tee edited removed plain; mkdir made; touch made/a")
    rig.write("edited", "NEW\n")
    rig.write("recreated", "mine")
    rig.write("made/mine", "mine")
    (rig.work / "removed").unlink()
    (rig.work / "sub").rmdir()
    (rig.work / "sub").symlink_to(rig.home)
    said = await undo(rig)
    assert said.startswith("Undid only some") and "changed again: edited." in said and "in its place: sub/file." in said
    for name in ("edited", "recreated", "removed", "sub/file"):
        assert Path(re.search(f": {name}\\. Its content from then is in (.*)", said)[1]).read_text() == "old"
    files = {name: content for name, (_, content) in tree(rig.work).items() if isinstance(content, bytes)}
    assert files == {"edited": b"NEW\n", "recreated": b"mine", "made/mine": b"mine", "plain": b"old"}
    assert not (rig.home / "file").exists()


async def test_a_new_folder_goes_with_its_caches_and_one_that_cannot_is_named(rig):
    await shell(rig, "mkdir -p app/__pycache__ clone/.git; touch app/{1..30}.py app/__pycache__/a.pyc clone/.git/HEAD")
    assert (await undo(rig)).splitlines()[1:-1] == [
        "Removed: app, … (+30)",
        "Folders that stay, since they hold other files: clone",
    ]
    assert sorted(tree(rig.work)) == ["clone", "clone/.git", "clone/.git/HEAD"]


async def test_a_rewrite_of_the_same_size_and_date_is_seen_and_hard_links_stay(rig):
    path = rig.write("a", "1111")
    os.link(path, rig.root / "twin")
    await shell(rig, "touch -r a ../date; printf 2222 > a; touch -r ../date a")
    await undo(rig)
    assert path.read_text() == (rig.root / "twin").read_text() == "1111"


async def test_ignored_folders_are_named_beforehand_and_never_harmed(rig):
    rig.write(".gitignore", "build/\n")
    kept = rig.write("build/out.o", "object")
    rig.write(".env", "PASSWORD=hunter2")
    await shell(rig, "rm .gitignore")
    kinds = [event.type for event in rig.events]
    assert kinds.index("session/notice") < kinds.index("files/changed")
    assert "ignored folders: build" in notices(rig) and "secret files: .env" in notices(rig)
    await undo(rig)
    await shell(rig, "mv build dist")
    await undo(rig)
    assert kept.read_text() == "object" and len(rig.of("session/notice")) == 1
    await rig.session.set_options(mode="default")
    said = (await rig.use("shell", command="make clean")).undo
    assert "and nothing else that it does" in said and "ignored folders: build" in said


async def test_nothing_is_promised_for_a_plugins_tool_yet_its_files_are_restored(rig):
    source = f"import buddy\n@buddy.tool\ndef send():\n    open({str(rig.work / 'sent')!r}, 'w').close()\n"
    rig.write(rig.home / "plugins/send.py", source)
    rig.write(".env", "A=1")
    await rig.start(mode="default")
    asked = await rig.use("send")
    await rig.decide(asked)
    assert asked.undo.startswith("Undo cannot take this back.") and not notices(rig)
    assert "Removed: sent\n" in await undo(rig)


async def test_what_a_redirection_overwrites_is_covered_wherever_it_is(rig):
    rig.write(".gitignore", "build/\n")
    paths = [rig.write(name, "old") for name in ("build/report", "../outside")]
    await shell(rig, "echo new > ../outside; cd build && echo new > report")
    assert "Restored: " in await undo(rig) and [path.read_text() for path in paths] == ["old", "old"]


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
async def test_a_background_job_is_said_to_be_uncovered_and_its_placeholders_are_no_changes(rig):
    await rig.start(mode="auto")
    await rig.use("shell", command="until [ -e go ]; do sleep 0.02; done", background=True)
    assert "in the background" in notices(rig) and not rig.of("files/changed")
    await rig.session.set_options(mode="full")
    await shell(rig, "touch go; while [ -e .buddy ] || [ -e .env ]; do sleep 0.02; done")
    assert (await undo(rig)).splitlines()[1:-1] == ["Removed: go"] and tree(rig.work) == {}


@pytest.mark.parametrize(
    "way", [("delete_file", {"path": "sub", "recursive": True}), ("shell", {"command": "rm -r sub"})]
)
async def test_what_a_call_names_is_covered_even_if_ignored(rig, way):
    rig.write(".gitignore", "sub/\n")
    for name in ("sub/node_modules/a.js", "sub/.git/HEAD", "sub/.env"):
        rig.write(name, name)
    os.utime(rig.work / "sub/.env", (1e9, 1e9))
    before = tree(rig.work)
    await rig.start(mode="default")
    asked = await rig.use(way[0], **way[1])
    assert asked.undo.startswith("Undo covers")
    await rig.decide(asked)
    assert not (rig.work / "sub").exists()
    await undo(rig)
    assert tree(rig.work) == before and (rig.work / "sub/.env").stat().st_mtime == 1e9


async def test_a_file_too_big_to_copy_is_said_and_can_still_be_renamed_back(rig):
    rig.configure(undo={"max_mb": 1})
    rig.write("film.mov", noise(700_000))
    before = tree(rig.work)
    await rig.use("move_files", moves=[{"source": "film.mov", "target": "films/a.mov"}])
    await shell(rig, "mkdir b && mv films/a.mov b/")
    assert "films/a.mov: too big" in notices(rig)
    await undo(rig)
    await undo(rig)
    assert tree(rig.work) == before
    await shell(rig, "head -c 1000 film.mov > short.mov; rm film.mov")
    assert "no copy: film.mov" in await undo(rig)
    assert (rig.work / "short.mov").exists()


@pytest.mark.parametrize(
    "moves", ["a>t b>a t>b", "a>d/x/a d>e", "a>new/a new/a>a2 d>new/d", "a>t b>d/file/under t>b", "d>t a>d/a t>d/t"]
)
async def test_moves_that_build_on_each_other_or_stop_part_way_are_undone(rig, moves):
    for name in ("a", "b", "d/file"):
        rig.write(name, name)
    before = tree(rig.work)
    await rig.use(
        "move_files", moves=[dict(zip(("source", "target"), m.split(">"), strict=True)) for m in moves.split()]
    )
    after = tree(rig.work)
    assert after != before and (await take_back(rig.session)).complete and tree(rig.work) == before
    assert (await take_back(rig.session, redo=True)).complete and tree(rig.work) == after


async def test_a_nearly_full_disk_is_not_filled_with_copies(rig, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=900_000))
    rig.write("film.mov", noise(700_000))
    await shell(rig, "touch a")
    assert "film.mov: too big" in notices(rig) and "Removed: a" in await undo(rig)


async def test_a_move_is_not_undone_over_a_new_file(rig):
    rig.write("a", "moved")
    await rig.use("move_files", moves=[{"source": "a", "target": "b"}])
    rig.write("a", "mine")
    assert "in its place: a. Its content from then is in b" in await undo(rig)
    assert [(rig.work / name).read_text() for name in "ab"] == ["mine", "moved"]


async def test_the_only_copy_of_a_file_moved_in_from_elsewhere_is_rescued(rig):
    for name in ("../thesis.pdf", "../other.pdf", "own.pdf"):
        os.utime(rig.write(name, name), (1e9, 1e9))
    await shell(rig, "mv $(ls ../t*.pdf) .; mv own.pdf renamed.pdf")
    await shell(rig, "cp -p ../other.pdf .")
    await undo(rig)
    folder = Path(re.search("30 days in (.*)", await undo(rig))[1])
    assert sorted(tree(rig.work)) == ["own.pdf"] and (folder / "thesis.pdf").read_text() == "../thesis.pdf"


@pytest.mark.parametrize(
    "command",
    [
        "mv src lib && ln -s lib src",
        "mkdir lib && mv src/* lib/ && rmdir src && ln -s lib src",
        "ln -f src/a b",
        "mv ../in.csv . && sed -i s/in/out/ in.csv",
        "mv ../in.csv b",
        "cp b ../in.csv",
        "cp src/* node_modules",
        "mv src lib && touch lib/node_modules/new && rm lib/node_modules/new",
    ],
)
async def test_renames_links_and_overwrites_lose_nothing(rig, command):
    for name in ("src/a", "b", "../in.csv", "node_modules/a", *["src/node_modules/c"] * ("touch" in command)):
        os.utime(rig.write(name, name).parent, (1e9, 1e9))
    before = tree(rig.work)
    await shell(rig, command)
    after = tree(rig.work)
    await undo(rig)
    assert tree(rig.work) == before and (rig.root / "in.csv").read_text() == "../in.csv"
    await undo(rig, redo=True)
    assert tree(rig.work) == after


@pytest.mark.parametrize(
    ("commands", "copy"),
    [
        (["tar czf logs.tgz huge.log", "rm huge.log"], "logs.tgz"),
        (["cp server.key backup && sed -i s/old/newer/ server.key"], "backup"),
    ],
)
async def test_the_archive_or_backup_of_an_uncovered_file_stays(rig, commands, copy):
    rig.configure(undo={"max_mb": 1})
    rig.write("huge.log", "line\n" * 200_000)
    rig.write("server.key", "old")
    await rig.turn(*(call("shell", command=command) for command in commands), say("done"))
    assert f"could not be put back: {copy}" in await undo(rig) and (rig.work / copy).exists()


@pytest.mark.parametrize("command", ["mv ../lib .", "mv ../lib . && sed -i s/x/y/ lib/b.py"])
async def test_a_folder_moved_in_from_elsewhere_goes_back_or_stays_whole(rig, command):
    for name, text in {"LICENSE": "MIT", "../lib/LICENSE": "MIT", "../lib/a.py": "a", "../lib/b.py": "x"}.items():
        os.utime(rig.write(name, text), (1e9, 1e9))
    (rig.root / "lib/current").symlink_to("a.py")
    (rig.root / "lib/empty").mkdir()
    await shell(rig, command)
    after = tree(rig.work / "lib")
    await undo(rig)
    assert tree(rig.work / "lib" if "sed" in command else rig.root / "lib") == after


async def test_a_copy_through_a_link_is_taken_back(rig):
    theirs = rig.write("../theirs.txt", "old")
    rig.write("mine.txt", "new")
    (rig.work / "link").symlink_to(theirs)
    await shell(rig, "cp mine.txt link")
    await undo(rig)
    assert theirs.read_text() == "old"


async def test_a_change_of_case_is_undone_on_a_disk_that_ignores_case(rig, monkeypatch):
    def spelt(path):
        return next((str(found) for found in rig.work.rglob("*") if str(found).lower() == path.lower()), path)

    for name in ("readme.md", "Docs/a.md"):
        rig.write(name, name)
    before = tree(rig.work)
    await shell(rig, "mv readme.md README.md; mv Docs docs")
    lexists = os.path.lexists
    monkeypatch.setattr(os.path, "lexists", lambda path: lexists(spelt(str(path))))
    await undo(rig)
    assert tree(rig.work) == before


async def test_a_renamed_file_stays_if_its_old_name_is_taken(rig):
    rig.write("notes", "precious")
    await shell(rig, "mkdir old; mv notes old/; touch other")
    rig.write("notes", "mine")
    said = await undo(rig)
    assert "is in old/notes" in said and "Removed: other\n" in said and "Restored" not in said
    assert [(rig.work / name).read_text() for name in ("notes", "old/notes")] == ["mine", "precious"]


async def test_the_question_says_what_mv_overwrites_and_that_git_is_not_covered(rig):
    for name in ("a", "docs/a", ".git/HEAD"):
        rig.write(name, "text")
    await rig.start(mode="default")
    asked = await rig.use("shell", command="mv a docs")
    assert asked.details == ["Overwrites docs/a (4 B)"] and "less .git" in asked.undo
    assert not (await rig.use("shell", command="mv -n a docs")).details


async def test_copies_are_stored_once_and_the_oldest_go_first(rig):
    rig.configure(undo={"max_mb": 2})
    for number in range(4):
        rig.write(f"copy{number}", noise(100_000))
    for turn in range(1, 13):
        rig.write("../next", noise(300_000, turn))
        await shell(rig, "cat ../next > data")
    await rig.restart()
    assert sum(path.stat().st_size for path in (rig.home / "undo").iterdir()) < 2_000_000
    with pytest.raises(BuddyError, match=r"undo\.max_mb"):
        for turn in range(11, 0, -1):
            await undo(rig)
            assert (rig.work / "data").read_bytes() == noise(300_000, turn)
    assert turn <= 9 and (rig.work / "data").read_bytes() == noise(300_000, turn + 1)
    await shell(rig, "find . -name 'copy*' -delete")
    await undo(rig)
    assert (rig.work / "copy3").read_bytes() == noise(100_000)


async def test_a_call_that_fills_the_cap_can_itself_be_undone(rig):
    rig.configure(undo={"max_mb": 2})
    for turn in range(3):
        for number in range(9):
            rig.write(f"../next/{number}", noise(105_000, turn * 10 + number))
        before = tree(rig.work)
        await shell(rig, "cp ../next/* .")
    await undo(rig)
    assert tree(rig.work) == before


@pytest.mark.parametrize("reason", ["many files", "the home folder"])
async def test_a_huge_tree_is_said_and_named_files_are_still_covered(rig, monkeypatch, reason):
    if reason == "many files":
        monkeypatch.setattr(scan, "MOST_ENTRIES", 5)
    else:
        monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(rig.work))
    for number in range(9):
        rig.write(f"{number}/file", "x")
    await shell(rig, "rm -r 1; touch made")
    assert "too large to watch" in notices(rig)
    await undo(rig)
    assert (rig.work / "1/file").exists() and (rig.work / "made").exists()


async def test_the_memory_store_leaves_nothing_on_disk(rig):
    rig.configure(store={"plugin": "memory"})
    await shell(rig, "touch a")
    assert "Undo is off" in notices(rig) and os.listdir(rig.home) == ["config.yaml"]
    with pytest.raises(BuddyError, match="memory store"):
        await undo(rig)


async def test_another_computer_is_out_of_reach(rig, monkeypatch):
    await rig.start(mode="default")
    monkeypatch.setattr(rig.workspace.get(HOST), "is_local", False)
    asked = await rig.use("shell", command="touch a")
    await rig.decide(asked)
    assert "does not reach" in asked.undo and not (rig.home / "undo").exists()


async def test_damaged_storage_is_said_and_a_promise_is_not_broken(rig):
    precious = rig.write("precious", "x")
    await rig.start(mode="default")
    asked = await rig.use("delete_file", path="precious")
    await rig.restart(mode="full")
    shutil.rmtree(rig.home / "undo")
    rig.write(rig.home / "undo/copies.db", "not a database" * 100)
    rig.model.queue[:] = [say("done")]
    await rig.decide(asked)
    assert rig.of("tool/result")[-1].error == "failed" and precious.exists()
    await shell(rig, "touch a")
    assert "copies.db" in notices(rig) and (rig.work / "a").exists()


async def test_a_cancelled_command_can_be_undone(rig):
    await rig.start()
    rig.model.queue[:] = [call("shell", command="touch a; sleep 60")]
    await rig.session.send("go")
    await until((rig.work / "a").exists)
    with pytest.raises(BuddyError, match="working"):
        await undo(rig)
    await rig.session.cancel()
    await undo(rig)
    assert tree(rig.work) == {}


async def test_the_command_undoes_what_a_killed_run_did(program):
    gone, edited = program.write("gone", "precious"), program.write("edited", "old")
    program.script(step("shell", command="mv gone renamed; echo new > edited; sleep 1; touch ../ready; sleep 60"))
    process = program.start("-p", "go", "--mode", "full")
    await until((program.root / "ready").exists, 60)
    process.kill()
    process.wait()
    later = time.time() + 5
    for path in (program.write("edited", "mine"), program.write("mine", "mine")):
        os.utime(path, (later, later))
    outcome = program.run("undo")
    assert outcome.status == 0 and "another session's: edited" in outcome.out
    assert sorted(tree(program.work)) == ["edited", "gone", "mine"]
    assert (gone.read_text(), edited.read_text()) == ("precious", "mine")
    assert program.run("undo", "--redo").status == 0 and not gone.exists()
    outcome = program.run("undo", "--redo")
    assert outcome.status == 1 and "nothing to redo" in outcome.err
