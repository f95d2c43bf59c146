"""Network paths, as logic alone. The disk is replaced by a list of what was looked at, so no host is reached."""

from pathlib import PureWindowsPath

import pytest

from buddy.host import disk
from buddy.host.path_normalisation import join
from buddy.host.servers import ServerNotApproved, Servers, before_approval
from buddy.kernel.scope import Source
from buddy.toolkit.tool import TOOLS, Preview, Tool

WORK = PureWindowsPath("//office/share/work")
FAR = PureWindowsPath("//far.invalid/share/a.txt")


@pytest.mark.parametrize("text", [r"\\far\s\a", "//FAR/s/x/../a", r"\\?\UNC\far\s\a"])
def test_a_new_server_is_known_by_its_name_alone_until_it_is_approved(text):
    servers, path = Servers([WORK]), join(WORK, text)
    servers.check(path)  # a call that runs has been approved
    with before_approval():
        assert servers.by_name_alone(path) == PureWindowsPath("//far/s/a")
        with pytest.raises(ServerNotApproved):
            servers.check(path)
        servers.approve(PureWindowsPath("//Far/other"))
        for known in (path, join(WORK, "a"), join(WORK, "//OFFICE/other/a"), join(WORK, "C:/a")):
            assert servers.by_name_alone(known) is None


async def test_a_write_looks_at_a_server_only_once_that_is_approved(rig, monkeypatch):
    looked, entry_at = [], disk.entry_at
    monkeypatch.setattr(disk, "entry_at", lambda path: looked.append(path) if path == FAR else entry_at(path))

    async def preview(call, _):
        await call.host.stat(FAR)
        return Preview(str(FAR), diff="+new", writes=[FAR])

    async def run(call, _):
        return "written"

    def offer():
        rig.workspace.kernel.registries[TOOLS, Source.USER]["put"] = Tool(
            "put", "", {"type": "object"}, run, "write", preview
        )

    rig.configure(undo={"disabled": True})
    await rig.start()
    offer()
    await rig.decide(await rig.use("put"), "rejected")
    first = await rig.use("put")
    assert first.title == str(FAR) and not first.diff and not looked
    await rig.decide(first)
    second = rig.of("approval/asked")[-1]
    assert second.diff == "+new" and looked
    await rig.restart()
    offer()
    await rig.decide(second)
    assert rig.of("tool/result")[-1].content == "written"


def test_a_link_to_a_new_server_is_not_followed_before_approval():
    servers, looked_at = Servers([WORK]), []
    links = {WORK / "near": WORK / "far", WORK / "far": FAR.parent, WORK / "ring": WORK / "ring"}

    def read_link(path):
        looked_at.append(path)
        return links.get(path)

    with before_approval():
        assert servers.behind_links(WORK / "near/a.txt", read_link) == FAR
        assert not any(servers.behind_links(WORK / name, read_link) for name in ("ring/a.txt", "plain/a.txt"))
    assert not any(map(servers.is_new, looked_at))
    assert servers.behind_links(WORK / "near/a.txt", read_link) is None
