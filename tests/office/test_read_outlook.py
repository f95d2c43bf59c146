"""Outlook's .msg files."""

import contextlib
import random
import struct

import pytest

from buddy.office.errors import DocumentError
from tests.office.compound_files import compound_file
from tests.office.prose_files import para, read, word, zipped

SUBJECT, TEXT, RTF, HTML, NAME, FILE_NAME, DATA = 0x37, 0x1000, 0x1009, 0x1013, 0x3001, 0x3707, 0x3701
CODE_PAGE, INTERNET_CODE_PAGE, LOCALE = 0x3FFD, 0x3FDE, 0x3FF1


def storage(properties, header=8, encoding=None):
    streams, fixed = {}, bytes(header)
    for key, value in properties.items():
        if isinstance(value, int):
            fixed += struct.pack("<HHIQ", 0x40 if value >> 32 else 3, key, 6, value)
        elif isinstance(value, str):
            streams[f"__substg1.0_{key:04X}{'001E' if encoding else '001F'}"] = value.encode(encoding or "utf-16-le")
        else:
            streams[f"__substg1.0_{key:04X}{'0102' if isinstance(value, bytes) else '000D'}"] = value
    return {**streams, "__properties_version1.0": fixed}


def item(properties, recipients=(), attachments=(), header=32, encoding=None):
    return {
        **storage(properties, header, encoding),
        **{f"__recip_version1.0_#{n:08X}": storage(one, 8, encoding) for n, one in enumerate(recipients)},
        **{f"__attach_version1.0_#{n:08X}": storage(one, 8, encoding) for n, one in enumerate(attachments)},
    }


def msg(*arguments, **named):
    return compound_file(item(*arguments, **named))


def stored_rtf(markup):
    return struct.pack("<II4sI", len(markup) + 12, len(markup), b"MELA", 0) + markup


def quote():
    sender = {0x0C1A: "王五", 0x0C1F: "/O=FIRM/CN=WANG", 0x5D01: "wang@example.test", 0x39: 133_537_248_000_000_000}
    recipients = [{NAME: "Lee, Ann", 0x3003: "ann@example.test", 0x0C15: 1}, {NAME: "赵六", 0x0C15: 2}]
    earlier = item({SUBJECT: "询价", TEXT: "多少钱", CODE_PAGE: 936}, header=24, encoding="gbk")
    attachments = [
        {FILE_NAME: "合同.docx", DATA: word(para("Terms"))},
        {NAME: "Earlier", DATA: earlier},
        {FILE_NAME: ".env", DATA: b"TOKEN=hunter2"},
        {FILE_NAME: "Plan.xlsx", 0x370D: "S:\\Plan.xlsx"},
    ]
    return msg({**sender, SUBJECT: "三月报价", TEXT: "单价 30 元\r\n"}, recipients, attachments)


def test_a_mail_gives_its_people_text_attachments_and_attached_mails():
    assert read(quote(), "a.msg").split("\n\n") == [
        'From: 王五 <wang@example.test>\nTo: "Lee, Ann" <ann@example.test>\nCc: 赵六\n'
        "Date: Fri, 01 Mar 2024 00:00:00 +0000\nSubject: 三月报价",
        "单价 30 元",
        *("# Attachment: 合同.docx", "Terms"),
        *("# Attachment: Earlier", "Subject: 询价", "多少钱"),
        *("# Attachment: .env", "[Not read: its name marks it as a secret, such as a key or a password file.]"),
        "[attachment that is only a link, not read: Plan.xlsx S:\\Plan.xlsx]",
    ]


@pytest.mark.parametrize(
    ("said", "encoding"),
    [
        ({CODE_PAGE: 936}, "gbk"),
        ({CODE_PAGE: 950}, "big5"),
        ({LOCALE: 0x404, INTERNET_CODE_PAGE: 65001}, "big5"),
        ({}, "gbk"),
    ],
)
def test_narrow_strings_are_in_the_mails_code_page(said, encoding):
    data = msg({**said, SUBJECT: "合同\0"}, [{NAME: "王五", 0x0C15: 1}], encoding=encoding)
    assert read(data) == "To: 王五\nSubject: 合同"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ({HTML: "<p>合同 <s>30</s></p>".encode("big5"), INTERNET_CODE_PAGE: 950}, "合同 ~~30~~"),
        ({RTF: stored_rtf(rb"{\rtf1\ansicpg936 \'d6\'d0 10{\super 6}}")}, "中 10⁶"),
        ({RTF: stored_rtf(rb"{\rtf1\fromtext other}")}, "stub"),
        ({RTF: b"\0" * 20}, "stub"),
        (
            {
                RTF: stored_rtf(
                    rb"{\rtf1\ansicpg1252\fromhtml1{\fonttbl{\f1\fcharset134 SimSun;}}{\*\htmltag64 <p>}"
                    rb"\htmlrtf {\f1 no\htmlrtf0 \'d6\'d0\htmlrtf }\htmlrtf0 "
                    rb"{\*\htmltag84 <s>}\u25991?{\*\htmltag92 </s></p>}}"
                )
            },
            "中~~文~~",
        ),
        (  # the example in [MS-OXRTFCP]
            {
                RTF: bytes.fromhex(
                    "2d0000002b0000004c5a4675f1c5c7a703000a007263706731323542320af32068656c090020627705b06c647d0a800fa0"
                )
            },
            "hello world",
        ),
    ],
)
def test_the_richest_body_is_read(body, text):
    assert read(msg({TEXT: "stub", **body})) == text


def test_a_signed_mail_gives_what_was_signed_and_a_meeting_says_what_is_missing():
    signed = b'Content-Type: multipart/signed; boundary="b"\n\n--b\n\nAgreed\n--b--'
    assert read(msg({}, [], [{FILE_NAME: "smime.p7m", 0x370E: "multipart/signed", DATA: signed}])) == "Agreed"
    assert "times and places, are not read]" in read(msg({0x1A: "IPM.Appointment", TEXT: "Agenda"}))


def test_a_damaged_mail_reads_or_is_refused_with_a_reason():
    chance, data = random.Random(1), quote()
    for _ in range(40):
        damaged = bytearray(data)
        for _ in range(10):
            damaged[chance.randrange(len(data))] = chance.randrange(256)
        with contextlib.suppress(DocumentError):
            assert isinstance(read(bytes(damaged)), str)


async def test_a_search_finds_a_mail_also_in_a_zip(rig):
    rig.write("a.msg", quote())
    rig.write("b.zip", zipped({"b.msg": quote()}))
    found = (await rig.use("grep", pattern="多少钱")).content
    assert "a.msg" in found and "b.zip" in found
