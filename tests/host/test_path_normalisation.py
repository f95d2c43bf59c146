"""Windows' many spellings of a path, as logic, so that this runs on every system."""

import tempfile
from pathlib import PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest

from buddy.host import disk, path_normalisation
from buddy.host.base import Entry
from buddy.host.servers import Servers
from buddy.safety.rules import Rule
from buddy.safety.shell.programs import parse_command_line
from buddy.safety.shell.targets import Targets

WORK = PureWindowsPath("C:/Work")
PAYROLL = WORK / "payroll/may.csv"


class WindowsHost:
    """A disk with one file, and no links."""

    workspace, servers = WORK, Servers([WORK])

    async def resolve(self, path, follow=True):
        path_normalisation.refuse_streams(WORK, str(path))
        return path_normalisation.join(WORK, str(path).replace("~", "C:/", 1))

    async def entries(self, folder):
        return [Entry(path, "file", 1, 0) for path in (PAYROLL, *PAYROLL.parents[:-1]) if path.parent == folder]


FOLDERS = [
    *("payroll", r".\payroll", "payroll.", "payroll . ", "payroll/...", "C:payroll", r"\Work\payroll"),
    *("/c/Work/payroll", "/cygdrive/c/Work/payroll", "/proc/cygdrive/C/Work/payroll", "C:/Work/payroll"),
    *(r"\\?\C:\Work\payroll", r"\\.\c:\Work\payroll", r"\??\C:\Work\payroll", "//?/C:/Work/payroll"),
    *(r"\\localhost\C$\Work\payroll", r"\\?\UNC\127.0.0.1\c$\Work\payroll", "payroll::$INDEX_ALLOCATION"),
]


@pytest.mark.parametrize("folder", FOLDERS)
async def test_every_spelling_names_one_file_to_tools_and_in_commands(folder):
    for name in ("may.csv", "may.csv.", "may.csv:x", "may.csv::$DATA"):
        assert str(path_normalisation.join(WORK, f"{folder}/{name}")) == str(PAYROLL)
    for name in ("may.csv:x", "*.csv"):
        line = parse_command_line(f"cat '{folder}/'{name}")
        assert await Targets(WindowsHost(), line, WORK).paths(line.runs[0][1], WORK) == [PAYROLL]


def test_other_paths_stay_what_they_are():
    assert str(path_normalisation.join(WORK, r"\\?\UNC\server\share\a")) == r"\\server\share\a"
    assert str(path_normalisation.join(WORK, "/d")) == "D:\\"
    assert str(path_normalisation.join(WORK, "/data/../.env")) == r"C:\data\..\.env"
    assert path_normalisation.join(WORK, "/tmp/a") == WORK / tempfile.gettempdir() / "a"
    assert str(path_normalisation.join(PurePosixPath("/w"), r"/c/a\b:x.")) == r"/c/a\b:x."


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"payroll\*", r".\payroll\*.csv", "PAYROLL\\", r"C:\Work\payroll", r"c:\work\payroll\**\*.CSV", r"C:\*"),
        *("/c/Work/payroll/*", r"\\?\C:\Work\payroll\*", r"~\Work\payroll\*"),
    ],
)
async def test_a_rule_holds_however_it_is_written(pattern):
    rule, host = Rule.parse(f"read_file({pattern})"), WindowsHost()
    assert await rule.allows_path(PAYROLL, host) and await rule.denies_path(PAYROLL, host, whole=False)
    other = PureWindowsPath("D:/Work/payroll/may.csv") if pattern == r"C:\*" else WORK / "payrolls/may.csv"
    assert not await rule.allows_path(other, host) and not await rule.denies_path(other, host, whole=False)


async def test_a_rule_that_is_no_path_breaks_no_call():
    assert not await Rule.parse("*(git push:*)").denies_path(PAYROLL, WindowsHost(), whole=False)
    assert not await Rule.parse("*(https://example.com/*)").denies_path(PAYROLL, WindowsHost(), whole=False)


def test_names_that_windows_cannot_hold_are_refused_only_there():
    path_normalisation.refuse_streams(WORK, r"\\?\C:\Work\a.txt")
    path_normalisation.refuse_streams(PurePosixPath("/w"), "10:30.txt")
    path_normalisation.refuse_bad_name(PurePosixPath("/w/why?.txt"))
    with pytest.raises(OSError, match="colon"):
        path_normalisation.refuse_streams(WORK, "10:30.txt")
    with pytest.raises(OSError, match="Use another name"):
        path_normalisation.refuse_bad_name(WORK / "why?.txt")


def test_a_folder_whose_name_changes_only_in_case_does_not_move_into_itself(tmp_path, monkeypatch):
    renamed, found = [], tmp_path.stat()
    fake = SimpleNamespace(
        lstat=lambda path: found,
        path=SimpleNamespace(lexists=lambda path: True),
        listdir=lambda folder: [] if folder != WORK else ["Payroll" if renamed else "payroll"],
        makedirs=lambda *_, **__: None,
        rename=lambda *paths: renamed.append([*map(str, paths)]),
    )
    monkeypatch.setattr(disk, "os", fake)
    disk.move(WORK / "payroll", WORK / "Payroll")
    assert renamed == [[r"C:\Work\payroll", r"C:\Work\Payroll"]]
