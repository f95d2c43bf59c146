"""What only Windows can show. `.ci/windows` names this file, and other runs do not collect it."""

import asyncio
import contextlib
import ctypes
import io
import os
import stat
import subprocess
import sys

import openpyxl
import psutil
import pytest

from buddy.common.errors import BuddyError
from buddy.host import disk
from buddy.host.base import HOST, Spawn
from buddy.undo.change_times import change_time, change_times
from tests.undo.test_undo import in_full_mode, shell, tree, undo  # noqa: F401


@contextlib.contextmanager
def open_in_excel(path, share=1):
    """Excel opens a file to read and write, and lets others only read it."""
    kernel = ctypes.WinDLL("kernel32")
    handle = kernel.CreateFileW(str(path), 0xC0000000, share, None, 3, 0, None)
    assert handle > 0
    try:
        yield
    finally:
        kernel.CloseHandle(handle)


def workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = "old"
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("write_file", {"path": "账/a.csv", "content": "new"}),
        ("edit_file", {"path": "账/a.csv", "old_text": "old", "new_text": "new"}),
        ("edit_document", {"path": "账/b.xlsx", "edits": [{"op": "set", "at": "A1", "values": [["new"]]}]}),
        ("delete_file", {"path": "账/b.xlsx"}),
        ("delete_file", {"path": "账", "recursive": True}),
        ("move_files", {"moves": [{"source": "账/b.xlsx", "target": "new/b.xlsx"}]}),
        ("move_files", {"moves": [{"source": "账", "target": "new/账"}]}),
    ],
)
async def test_a_file_that_excel_holds_is_left_whole_until_it_is_closed(rig, tool, arguments):
    table, book = rig.write("账/a.csv", "old"), rig.write("账/b.xlsx", workbook())
    rig.write("账/0.txt", "first in the folder")
    before = tree(rig.work)
    with open_in_excel(table), open_in_excel(book):
        for path in (table, book):
            assert "old" in (await rig.use("read_file", path=str(path))).content
        result = await rig.use(tool, **arguments)
    assert result.error and "close it in Excel and try again" in result.content
    assert tree(rig.work) == before
    assert (await rig.use(tool, **arguments)).error is None and tree(rig.work) != before
    await undo(rig)
    assert tree(rig.work) == before


async def test_a_file_that_nobody_else_may_read_says_so(rig):
    with open_in_excel(rig.write("a.docx", "old"), share=0):
        assert "close it in Word" in (await rig.use("read_file", path="a.docx")).content


async def test_undo_waits_for_a_file_that_excel_holds(rig):
    table, note = rig.write("a.csv", "old"), rig.write("b.txt", "old")
    await shell(rig, "echo new > a.csv; echo new > b.txt")
    after = tree(rig.work)
    with open_in_excel(table), pytest.raises(BuddyError, match=r"No file was changed.*a\.csv.*Close it"):
        await undo(rig)
    assert tree(rig.work) == after
    await undo(rig)
    assert table.read_text() == note.read_text() == "old"


async def test_read_only_files_and_batch_files_are_deleted_and_come_back(rig):
    for name in ("a.txt", "run.bat", "old/deep/b.exe"):
        rig.write(name, name).chmod(stat.S_IREAD)
    before = tree(rig.work)
    assert (await rig.use("delete_file", paths=["A.TXT", "run.bat", "old"], recursive=True)).error is None
    assert not tree(rig.work)
    await undo(rig)
    assert tree(rig.work) == before
    await undo(rig, redo=True)
    assert not tree(rig.work)


@pytest.mark.parametrize("command", ["echo new > run.bat", "mv run.bat run.txt", "cp run.bat new.cmd"])
async def test_undo_is_not_misled_by_a_mode_that_follows_the_name(rig, command):
    rig.write("run.bat", "old")
    before = tree(rig.work)
    await shell(rig, command)
    await undo(rig)
    assert tree(rig.work) == before


@pytest.mark.parametrize(("source", "target"), [("docs/a.txt", "docs/A.txt"), ("docs", "Docs")])
@pytest.mark.parametrize("by_command", [False, True])
async def test_a_rename_that_changes_only_case_is_made_and_undone(rig, source, target, by_command):
    rig.write("docs/a.txt", "old")
    before = tree(rig.work)
    if by_command:
        await shell(rig, f"mv {source} {target}")
    else:
        assert (await rig.use("move_files", moves=[{"source": source, "target": target}])).error is None
    after = tree(rig.work)
    assert target in after and len(after) == len(before)
    await undo(rig)
    assert tree(rig.work) == before
    await undo(rig, redo=True)
    assert tree(rig.work) == after


def spellings(path):
    short = ctypes.create_unicode_buffer(500)
    ctypes.windll.kernel32.GetShortPathNameW(str(path), short, 500)
    return [
        f"/{path.drive[0].lower()}{path.as_posix()[2:]}",
        rf"\\?\{path}",
        f"{path}.",
        str(path).upper(),
        short.value,
    ]


async def test_no_spelling_gets_past_a_rule_or_asks_about_the_workspace(rig):
    rig.configure(permissions={"deny": [r"*(the payroll\*)"]})
    denied, plain = rig.write("the payroll/may.csv", "pay"), rig.write("a long name.txt", "hello")
    for path in spellings(denied):
        assert (await rig.use("read_file", path=path)).error == "denied"
        assert (await rig.use("shell", command=f"cat '{path}'")).error == "denied"
    for path in spellings(denied.parent):
        assert (await rig.use("delete_file", path=path, recursive=True)).error == "denied"
    for path in spellings(plain):
        assert "hello" in (await rig.use("read_file", path=path)).content


async def test_a_name_that_windows_cannot_hold_is_refused(rig):
    for name in ("10:30.txt", ".env::$DATA", "new/why?.txt"):
        assert "Use another name" in (await rig.use("write_file", path=name, content="x")).content
    assert not tree(rig.work)


async def test_glob_takes_wildcards_backslashes_and_any_case(rig):
    rig.write("docs/2024/A.XLSX", "")
    for pattern in ("**/*.xlsx", r"docs\*\*.xlsx", "d?cs/**/a.*", *(f"{top}/**/*" for top in spellings(rig.work))):
        assert (await rig.use("glob", pattern=pattern)).content == "docs/2024/A.XLSX"


async def test_a_program_that_buddy_starts_is_told_not_to_look_in_the_workspace(rig):
    await rig.start()
    script = rig.write(rig.root / "server.cmd", "@echo [%NoDefaultCurrentDirectoryInExePath%]")
    process = await rig.workspace.kernel.get(HOST).spawn(Spawn([str(script)]))
    assert (await process.read()).startswith(b"[1]")


async def test_undo_sees_a_rewrite_that_keeps_size_and_date(rig):
    path = rig.write("账.txt", "1111")
    await asyncio.sleep(0.1)  # a file that has only just been written is read again in any case
    await shell(rig, "touch -r *.txt ../date; for f in *.txt; do printf 2222 > $f; touch -r ../date $f; done")
    await undo(rig)
    assert path.read_text() == "1111" and dict(change_times(str(rig.work)))[path.name] == change_time(str(path)) > 0


def test_a_replaced_file_keeps_its_access_list(tmp_path):
    security, path, descriptor = ctypes.WinDLL("advapi32"), tmp_path / "a.txt", ctypes.c_void_p()

    def access_list():
        found = ctypes.create_string_buffer(4096)
        assert security.GetFileSecurityW(str(path), 4, found, len(found), ctypes.byref(ctypes.c_ulong()))
        return found.raw

    path.write_bytes(b"old")
    inherited, inode = access_list(), os.stat(path).st_ino
    everyone = "D:P(A;;FA;;;WD)"
    assert security.ConvertStringSecurityDescriptorToSecurityDescriptorW(everyone, 1, ctypes.byref(descriptor), None)
    assert security.SetFileSecurityW(str(path), 4, descriptor)
    own = access_list()
    disk.write(path, b"new")
    assert access_list() == own != inherited and path.read_bytes() == b"new" and os.stat(path).st_ino != inode


KILLED_WHILE_CREATING = """
import os
from buddy.common import system, watchdog, windows_job

def create_and_die(*arguments, create=windows_job._create_process):
    print(windows_job._kernel.GetProcessId(create(*arguments)), flush=True)
    os.kill(os.getpid(), 9)

system.DETACHED["creationflags"] |= 4  # CREATE_SUSPENDED holds the child in the state that otherwise lasts an instant
windows_job._create_process = create_and_die
watchdog.Cleanup().open(os.environ)
"""


def test_a_watchdog_that_was_never_resumed_goes_with_buddy():
    ran = subprocess.run([sys.executable, "-c", KILLED_WHILE_CREATING], stdout=subprocess.PIPE, timeout=60)
    assert ran.returncode == 9
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(int(ran.stdout)).wait(30)
