"""Files inside a zip or a mail."""

import base64
from email.message import EmailMessage

import pytest

from buddy.office import limits
from tests.office.prose_files import para, read, word, zipped

TOKEN = "TOKEN=hunter2"


def mail(**attachments):
    message = EmailMessage()
    message["From"], message["Subject"] = "王五 <wang@example.test>", "三月报价"
    message.set_content("See the other form.")
    message.add_alternative("<style>p{}</style><p>Was <s>30</s></p><img alt=Logo>", subtype="html")
    for name, data in attachments.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message


async def test_a_zip_lists_its_files_and_reads_each_even_if_one_is_damaged(rig):
    members = {
        "XXXX.docx": word(para("Terms")),
        "cut.pdf": "%PDF-1",
        "b.csv": "名称,金额".encode("gbk"),
        "c.bin": b"\0\1",
    }
    rig.write("a.zip", zipped(members).replace(b"XXXX", "合同".encode("gbk")))
    text = (await rig.use("read_file", path="a.zip")).content
    assert "1. 合同.docx (" in text and "# File 1: 合同.docx\n\nTerms" in text
    assert "[Not read: The file is damaged" in text and "it is a binary file" in text
    assert (await rig.use("read_file", path="a.zip", pages="3")).content == "# File 3: b.csv\n\n名称,金额"


@pytest.mark.parametrize("name", [".env", "app/.ENV.local", "app\\id_rsa", "home/.ssh/work", "密钥.pem", "a.key. "])
@pytest.mark.parametrize("plain", [False, True])
def test_a_secret_stays_secret_however_it_is_wrapped(name, plain):
    archive, message = zipped({name: TOKEN}), mail(**{name: TOKEN.encode()})
    forwarded = mail()
    forwarded.add_attachment(message)
    wrapped = (zipped({"in.zip": archive}), bytes(mail(**{"in.zip": archive})), zipped({"in.eml": bytes(message)}))
    for data in (archive, bytes(message), bytes(forwarded), *wrapped):
        text = read(data, "a.eml", plain=plain)
        assert "hunter2" not in text and "marks it as a secret" in text


def test_an_attachment_is_secret_by_either_of_its_names():
    headers = 'From: a\nContent-Type: text/plain; name="=?utf-8?B?LmVudg==?="\nContent-Disposition: inline; filename=a'
    assert "hunter2" not in read(f"{headers}\n\n{TOKEN}".encode(), "a.eml")


def test_all_that_is_nested_shares_one_limit(monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_UNPACKED", 5000)
    inner = zipped({"a.txt": "a" * 3000})
    text = read(zipped({"1.zip": inner, "2.zip": inner, "last.txt": "the end"}))
    assert text.count("a" * 3000) == 1 and "too big" in text and text.endswith("the end")
    for _ in range(3):
        inner = zipped({"in.zip": inner})
    assert "nested more than 3 deep" in read(inner)


def test_a_search_names_a_picture_without_spending_seconds_on_it():
    assert read(zipped({"a.png": b"\x89PNG\r\n\x1a\n"}), quick=True).endswith("[Not read: it is a picture.]")


def test_a_member_that_lies_about_its_size_is_not_unpacked():
    data = zipped({"a.txt": "a" * 70_000}).replace((70_000).to_bytes(4, "little"), (10).to_bytes(4, "little"))
    assert "aaaa" not in read(data) and "damaged" in read(data)


def test_a_mail_gives_its_headers_its_richest_text_and_its_attachments():
    assert read(bytes(mail(**{"报价.docx": word(para("Terms"))})), "a.eml").split("\n\n") == [
        "From: 王五 <wang@example.test>\nSubject: 三月报价",
        "Was ~~30~~",
        "[image: Logo]",
        "# Attachment: 报价.docx",
        "Terms",
    ]


def test_a_mail_in_gbk_is_read_whatever_it_declares():
    name = base64.b64encode("朱镕基".encode("gbk")).decode()
    source = f"From: =?gb2312?B?{name}?=\r\nSubject: 报价\r\nContent-Type: text/plain; charset=gb2312\r\n\r\n镕铸"
    assert read(source.encode("gbk"), "a.eml") == "From: 朱镕基\nSubject: 报价\n\n镕铸"
