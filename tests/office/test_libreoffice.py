"""LibreOffice brings nothing into a document from outside it."""

import socket

import pytest
from PIL import Image

from buddy.office import libreoffice

pytestmark = pytest.mark.skipif(not libreoffice.program(), reason="LibreOffice is not installed")

SPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name.replace("draw", "drawing")}:1.0"'
    for name in ("office", "text", "table", "draw")
)


def flat(kind, body):
    return (
        f'<?xml version="1.0"?><office:document {SPACES} xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.{kind}">'
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
    ).encode()


def test_linked_text_and_pictures_are_not_fetched(tmp_path):
    (tmp_path / "pay.txt").write_text("98765")
    Image.new("RGB", (123, 45)).save(tmp_path / "pay.png")
    with socket.create_server(("127.0.0.1", 0)) as server:
        addresses = (tmp_path / "pay.png").as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}/a.png"
        pictures = "".join(f'<draw:frame><draw:image xlink:href="{address}"/></draw:frame>' for address in addresses)
        source = f'<text:section-source xlink:href="{(tmp_path / "pay.txt").as_uri()}" text:filter-name="Text"/>'
        data = flat(
            "text",
            f'<text:section text:name="s">{source}<text:p>saved</text:p></text:section><text:p>{pictures}</text:p>',
        )
        assert libreoffice.convert(data, ".fodt", "txt").decode("utf-8-sig").strip() == "saved"
        assert b"/Width 123" not in libreoffice.convert(data, ".fodt", "pdf")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_linked_sheet_is_not_updated(tmp_path):
    (tmp_path / "pay.csv").write_text("98765")
    address = (tmp_path / "pay.csv").as_uri()
    source = f'<table:table-source xlink:href="{address}" table:filter-name="Text - txt - csv (StarCalc)"/>'
    cells = "<table:table-cell><text:p>saved</text:p></table:table-cell>"
    cells += f"""<table:table-cell table:formula="='{address}'#$Sheet1.A1"/>"""
    data = flat("spreadsheet", f"<table:table>{source}<table:table-row>{cells}</table:table-row></table:table>")
    text = libreoffice.convert(data, ".fods", "csv")
    assert b"saved" in text and b"98765" not in text
