"""Packing and unpacking with no command."""

import io
import zipfile
from email.message import EmailMessage

from buddy.office.ooxml.archive import zipped


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_a_script_packs_a_folder_without_its_secrets_and_unpacks_it_again(rig):
    for name in ("out/报告.txt", "out/sub/b.txt", "out/.env", "out/~$open.docx"):
        rig.write(name, name)
    result = await rig.use("script", code='print(pack(["out"], "all.zip"))\nunpack("all.zip", "back")')
    assert "Packed 2 file(s)" in result.content and ".env" in result.content and "pack" not in rig.offered()
    assert files(rig.work / "back") == {name: name.encode() for name in ("out/报告.txt", "out/sub/b.txt")}
    assert (await rig.use("pack", paths=["out"], to="all.zip")).error == "bad_arguments"


async def test_a_denied_or_secret_file_is_not_packed(rig):
    rig.configure(permissions={"deny": ["read_file(out/pay/*)"]})
    rig.write("out/pay/june.csv", "x")
    rig.write(".env", "x")
    for path in ("out", ".env"):
        assert (await rig.use("pack", paths=[path], to="all.zip")).error == "denied"


async def test_unpacking_stays_in_its_folder_replaces_nothing_and_can_be_undone(rig):
    rig.write("a.zip", zipped({"../../up.txt": "1", "mine.txt": "2", "x/.env": "3", ".buddy/config.yaml": "4"}))
    rig.write("a/mine.txt", "mine")
    assert "secrets: x/.env" in (await rig.use("unpack", path="a.zip")).content
    assert files(rig.work / "a") == {
        "up.txt": b"1",
        "mine.txt": b"mine",
        "mine (2).txt": b"2",
        "buddy/config.yaml": b"4",
    }
    await rig.command("undo")
    assert files(rig.work / "a") == {"mine.txt": b"mine"}


async def test_a_mails_attachments_are_saved_and_a_bomb_is_refused(rig):
    mail = EmailMessage()
    mail["From"] = "li@example.org"
    mail.set_content("Here.")
    mail.add_attachment(b"1,2", "text", "csv", filename="报价.csv")
    rig.write("m.eml", bytes(mail))
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a", bytes(51_000_000))
    rig.write("bomb.zip", bomb.getvalue())
    await rig.use("unpack", path="m.eml", to="in")
    assert "too big" in (await rig.use("unpack", path="bomb.zip", to="in")).content
    assert files(rig.work / "in") == {"报价.csv": b"1,2"}
