"""Comparing two versions of a Word file."""

import itertools
import random
import re

import pytest

from buddy.office.docx.comparing.alignment import equal_pairs
from buddy.office.errors import DocumentError
from tests.office.edited_files import edited, op, parts, picture
from tests.office.long_files import change, field, made, table
from tests.office.prose_files import para, read, run, word, xml

pytestmark = pytest.mark.usefixtures("no_libreoffice")
WORDS = ["pay", "within", "30", "1,250.00", "days", "the", "甲方", "三十日", "内支付", "。", ", ", " ", " ", " "]
LOOKS = ["", "", "", "<w:b/>", "<w:i/>"]


def compared(old, new, **options):
    return edited("docx", old, op("compare", **{"with": "other"}), other=new, **options)


def shown(data):
    """Return the text with each note in place of its mark, and the formats of the body and the header."""
    notes = dict(re.findall(r"(?m)^(\[\^\d+\]): (.*)", text := read(data)))
    text = re.sub(r"\[\^\d+\]", lambda mark: notes.pop(mark[0]), re.sub(r"\n*^\[\^\d+\]: .*", "", text, flags=re.M))
    formats = [line for line in read(data, formats=True).split("\n") if line[:1].isdigit() and "(footnote)" not in line]
    return "\n".join([text.strip(), *notes, *formats])


class Versions:
    """Makes a random document and a random revision of it. A node is a list of its kind and its children."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def some(self, make, most):
        return [make() for _ in range(self.random.randint(1, most))]

    def words(self):
        return "".join(self.random.choices(WORDS, k=self.random.randint(1, 5)))

    def inline(self):
        return [
            self.random.choice(["run"] * 8 + ["tab", "field", "link", "control", "note"]),
            self.words(),
            self.random.choice(LOOKS),
        ]

    def paragraph(self):
        return ["p", self.random.choice(["", "", "center"]), self.some(self.inline, 4) * (self.random.random() > 0.1)]

    def row(self):
        return ["tr", "", [["tc", "", self.some(self.paragraph, 2)] for _ in range(2)]]

    def block(self):
        return ["tbl", "", self.some(self.row, 3)] if self.random.random() < 0.2 else self.paragraph()

    def revised(self, node):
        kind, setting, children = node
        if isinstance(children, str):
            chance = self.random.random()
            return [
                kind,
                setting + self.words() * (chance < 0.2),
                self.random.choice(LOOKS) if chance > 0.9 else children,
            ]
        make = {"body": self.block, "tbl": self.row, "tc": self.paragraph, "p": self.inline}.get(kind)
        kept = [self.revised(child) for child in children if not make or self.random.random() > 0.15]
        while make and (self.random.random() < 0.25 or (not kept and kind != "p")):
            kept.insert(self.random.randint(0, len(kept)), make())
        return [kind, "right" if kind == "p" and self.random.random() < 0.1 else setting, kept]

    def pair(self):
        old = [["body", "", self.some(self.block, 6)], ["tc", "", self.some(self.paragraph, 2)]]
        return saved(*old), saved(*map(self.revised, old))


def saved(body, header):
    notes = []

    def markup(node, in_body=True):
        kind, setting, children = node
        match kind:
            case "note" if in_body:
                notes.append(f'<w:footnote w:id="{len(notes) + 1}">{para("n" + setting)}</w:footnote>')
                return f'<w:r><w:footnoteReference w:id="{len(notes)}"/></w:r>'
            case "run" | "note":
                return run(setting, children)
            case "tab":
                return "<w:r><w:tab/></w:r>"
            case "field":
                return field("AUTHOR", setting)
            case "link":
                return f'<w:hyperlink w:anchor="a">{run(setting)}</w:hyperlink>'
            case "control":
                return f"<w:sdt><w:sdtPr/><w:sdtContent>{run(setting)}</w:sdtContent></w:sdt>"
        inner = "".join(markup(child, in_body) + "<w:p/>" * (child[0] == "tbl") for child in children)
        start = {"p": f'<w:pPr><w:jc w:val="{setting}"/></w:pPr>' * bool(setting), "tbl": "<w:tblPr/><w:tblGrid/>"}
        return inner if kind == "body" else f"<w:{kind}>{start.get(kind, '')}{inner}</w:{kind}>"

    text = markup(body) + '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>'
    top = xml("w:hdr", markup(["body", *header[1:]], in_body=False))
    return word(text, header=top, footnotes=xml("w:footnotes", "".join(notes)))


@pytest.mark.parametrize("seed", range(25))
def test_a_redline_accepts_to_one_version_and_rejects_to_the_other(seed):
    old, new = Versions(seed).pair()
    redline = compared(old, new, validate=False).data
    assert shown(change(redline, op("accept"))) == shown(new)
    assert shown(change(redline, op("reject"))) == shown(old)


def test_only_the_words_that_differ_are_marked_and_summed_up():
    old = (
        "## 付款\n\n1. 甲方应在三十日内支付货款。\n2. No refunds.\n\n| Item | Price |\n|---|---|\n| Tea | 1,250.00 |\n"
    )
    new = old.replace("三十", "六十").replace("2. No", "2. Interest is due.\n3. No").replace("250", "350")
    result = compared(made(old), made(new + "| Milk | 2 |\n"))
    assert re.findall("<w:delText[^>]*>([^<]*)", parts(result.data)["word/document.xml"].decode()) == [
        "三十",
        "1,250.00",
    ]
    assert "4 changes of text" in result.summary and "and 0 of format" in result.summary
    assert "(付款, 1.) 甲方应在[-三十-][+六十+]日内支付货款。" in result.summary
    assert "(付款, row Tea) [-1,250.00-][+1,350.00+]" in result.summary
    assert re.search(r"3\.\s+No refunds", read(change(result.data, op("accept"))))


def test_the_comments_of_both_versions_survive_once():
    old = change(
        made("Pay within thirty days.\n\nNo refunds.\n"), op("comment", on="thirty", text="Long?", author="Ann")
    )
    new = change(
        old,
        op("replace", old="No refunds", new="No returns"),
        op("reply", comment=1, text="No", author="Bo"),
        op("comment", on="returns", text="Wider", author="Bo"),
    )
    result = compared(old, new)
    text = read(result.data)
    assert text.count("Long?") == 1 and "(Bo, in reply to comment1) No" in text
    assert "returns][^comment3]" in text and "[^comment3] (Bo, on 'No returns.'): Wider" in result.summary


def test_a_changed_picture_and_changed_contents_are_replaced_whole():
    def version(width, heading):
        data = made(f"## One\n\n![Seal](a.png)\n\n## {heading}\n", **{"a.png": picture(width)})
        return change(data, op("toc"))

    old, new = version(60, "Two"), version(90, "Three")
    redline = compared(old, new).data
    for decision, wanted, width in (("accept", new, 90), ("reject", old, 60)):
        settled = change(redline, op(decision))
        assert read(settled) == read(wanted)
        assert [data for name, data in parts(settled).items() if "media" in name] == [picture(width)]


def test_a_header_that_only_one_version_has_is_tracked():
    old = made("Text.\n")
    redline = compared(old, change(old, op("header", text="Draft")), validate=False).data
    assert "Draft" in read(change(redline, op("accept"))) and "Draft" not in read(change(redline, op("reject")))


def test_equal_versions_are_said_to_be_so():
    data = word(para("Same") + table(["a", "b"]) + "<w:p/>")
    assert "the same text and formats" in compared(data, data, validate=False).summary


def test_waiting_changes_are_never_accepted_unasked():
    old = change(made("One.\n"), op("replace", old="One", new="Two", track=True))
    with pytest.raises(DocumentError, match="accept or reject first"):
        compared(old, made("Three.\n"))


@pytest.mark.parametrize("alphabet", [2, 50, 5000])
def test_long_sequences_are_lined_up(alphabet):
    chance = random.Random(alphabet)
    old = [chance.randrange(alphabet) for _ in range(3000)]
    new = [item for item in old if chance.random() > 0.01]
    pairs = equal_pairs(old, new)
    assert all(old[i] == new[j] for i, j in pairs) and len(pairs) > 0.7 * len(new)
    assert all(a < c and b < d for (a, b), (c, d) in itertools.pairwise(pairs))


def test_a_row_that_starts_a_merged_cell_can_be_replaced():
    def version(*texts):
        merges = ['<w:vMerge w:val="restart"/>', *["<w:vMerge/>"] * (len(texts) - 1)]
        rows = (
            f"<w:tc><w:tcPr>{merge}</w:tcPr><w:p/></w:tc><w:tc>{para(text)}</w:tc>"
            for merge, text in zip(merges, texts, strict=True)
        )
        return word("<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl><w:p/>")

    old, new = version("tea", "milk"), version("rice", "salt", "milk")
    redline = compared(old, new, validate=False).data
    assert [read(change(redline, op(name))) for name in ("reject", "accept")] == [read(old), read(new)]


def test_a_change_is_listed_under_its_typed_number():
    old, new = (word(para(f"22.3 {'The parties agree. ' * 9}Pay in {days} days.")) for days in (30, 90))
    assert "- (22.3) " in compared(old, new, validate=False).summary
