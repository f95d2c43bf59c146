"""An edit asks before it voids a signature or changes protected text, and not for what the protection allows."""

import pytest

from buddy.office.ooxml.package import Package
from tests.office.edited_files import edited, op, saved
from tests.office.prose_files import para, pdf, run, shown, word, xml
from tests.office.rich_files import field, markup, presentation, row, table


def control(text, lock=""):
    properties = f'<w:lock w:val="{lock}"/>' if lock else ""
    content = text if "<" in text else run(text)
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


BODY = (
    para('<w:pPr><w:sectPr><w:formProt w:val="0"/></w:sectPr></w:pPr>', "unguarded")
    + para("fixed ", '<w:permStart w:id="1" w:edGrp="everyone"/>', "open", '<w:permEnd w:id="1"/>', " rest")
    + para(field("FORMTEXT", "answer").replace('"begin"/>', '"begin"><w:ffData/></w:fldChar>'), control("choice"))
    + para(f'<w:ins w:id="5" w:author="Ann">{run("offered now")}</w:ins>')
    + table(row("cell"), row("last"))
    + "<w:sectPr/>"
)


def change(old, new="x", **more):
    return op("replace", old=old, new=new, **more)


def question(data, *edits):
    return edited("docx", data, *edits, validate=False).question


COMMENT = op("comment", on="ixe", text="why")


@pytest.mark.parametrize(
    ("mode", "allowed", "forbidden"),
    [
        ("readOnly", [change("open", "two\nlines")], [change("fixed"), change("rest", "", track=True), COMMENT]),
        ("comments", [COMMENT, change("open")], [change("fixed"), op("delete_rows", on="cell"), op("accept")]),
        ("forms", [change("answer"), change("choice"), change("unguarded", "a\nb")], [change("open"), COMMENT]),
        (
            "trackedChanges",
            [
                *(change("fixed", "a\nb"), change("offered"), COMMENT, op("insert", markdown="- a\n\n| b |\n|-|")),
                *(op("insert_rows", on="cell", values=[["a"]]), op("delete_rows", on="last")),
            ],
            [change("fixed", track=False), change("offered", track=False), op("accept")],
        ),
    ],
)
def test_a_restriction_asks_only_about_what_it_forbids(mode, allowed, forbidden):
    rule = f'<w:documentProtection w:edit="{mode}" w:enforcement="1"/>'
    data, lifted = (word(BODY, settings=xml("w:settings", one)) for one in (rule, rule.replace('"1"', '"0"')))
    assert not any(question(data, edit) for edit in allowed)
    assert all("restricted" in question(data, edit) and not question(lifted, edit) for edit in forbidden)


def test_a_locked_control_asks_about_what_its_lock_covers():
    group = control(run("frame ") + control("inner"), "contentLocked")
    data = word(table(row("a", para(group)), row("b", para(control("kept", "sdtLocked"))), row("c")))
    assert not question(data, change("inner"), change("kept"), op("comment", on="ram", text="?"))
    assert not question(data, op("delete_rows", on="a"))
    assert "locked" in question(data, change("frame")) and "locked" in question(data, op("delete_rows", on="b"))


def test_a_password_for_writing_asks_and_a_mere_recommendation_does_not():
    locked, advised = (
        xml("w:settings", f"<w:writeProtection {one}/>") for one in ('w:hash="AA=="', 'w:recommended="1"')
    )
    assert "password" in question(word(para("a"), settings=locked), change("a"))
    assert not question(word(para("a"), settings=advised), change("a"))
    made = presentation("## Title\n\n- b")
    made.element.extend(markup('<p:modifyVerifier hashData="AA=="/>'))
    assert "password" in edited("pptx", saved(made), change("Title"), validate=False).question


def test_a_signature_asks():
    package = Package(word(para("a")))
    package.relate("", "origin", package.add("_xmlsignatures/origin.sigs", b"", None))
    assert "voids the signature" in question(package.save({}), change("a"))
    plain, signed = pdf(shown("a", 9, 9)), pdf("", annotations="<</Subtype/Widget/FT/Sig/V<</ByteRange[0 1 2 3]>>>>")
    assert "voids the signature" in edited("pdf", signed, op("rotate", degrees=90)).question
    assert "bill is digitally signed" in edited("pdf", plain, op("append", path="bill"), bill=signed).question
    assert not edited("pdf", plain, op("rotate", degrees=90)).question
