"""A PDF's removed pages leave every byte of it, and added ones bring all that is theirs."""

import io
import random

import pypdfium2
import pytest
from pypdf import PdfReader
from pypdf.generic import StreamObject

from buddy.office.errors import DocumentError
from tests.office.edited_files import edited, op
from tests.office.prose_files import pdf_file, shown

FONT = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"


def everything(data):
    """Return the text of every object, reachable or not, with streams decompressed and strings decoded."""
    reader = PdfReader(io.BytesIO(data))
    objects = [reader.get_object(number) for number in reader.xref[0]]
    return "".join(repr(one) + (repr(one.get_data()) if isinstance(one, StreamObject) else "") for one in objects)


def stream(content, entries=""):
    return f"<</Length {len(content)}{entries}>>stream\n{content}\nendstream"


def tangled(count, chance):
    """A PDF whose page n has zq{n}q in each place where a PDF can keep a page's words, each with its own ending."""
    numbers = range(count)

    def each(template):
        return " ".join(template.replace("#", str(n)) for n in numbers)

    is_inherited = chance.random() < 0.5
    objects = {
        "root": "<</Type/Catalog/Pages @pages/Outlines @outlines/StructTreeRoot @tags/OpenAction[@page0/Fit]"
        f"/AcroForm<</Fields[{each('@field#')}]/CO[{each('@field#')}]>>/Threads[{each('@thread#')}]"
        f"/Dests<<{each('/zq#qold[@page#/Fit]')}>>"
        f"/Names<</Dests<</Kids[<</Names[{each('(zq#qplace)<</D[@page#/Fit]>>')}]>>]>>>>"
        f"/OCProperties<</OCGs[{each('@layer#')}]/D<</Order[{each('@layer#')}]>>>>>>",
        "pages": f"<</Type/Pages/Count {count}/Kids[{each('@page#')}]{'/Resources @shared' * is_inherited}>>",
        "shared": f"<<{FONT}/XObject<<{each('/X# @drawing# /I# @image#')}>>/Properties<<{each('/L# @layer#')}>>>>",
        "outlines": f"<</First @mark0/Last @mark{count - 1}/Count {count}>>",
        "tags": f"<</Type/StructTreeRoot/K @all/ParentTree<</Nums[{each('# [@tag#]')}]>>"
        f"/IDTree<</Names[{each('(zq#qid) @tag#')}]>>>>",
        "all": f"<</S/Document/P @tags/K[{each('@tag#')}]>>",
    }
    for n in numbers:
        other, place = (
            chance.choice(numbers),
            chance.choice(["/Dest(zq#qplace)", "/A<</S/GoTo/D[@page#/Fit]>>", "/Dest/zq#qold"]),
        )
        link = f"<</Subtype/Link/Rect[0 0 9 9]{place.replace('#', str(other))}>>"
        own = {
            "page": f"<</Type/Page/Parent @pages/MediaBox[0 0 600 800]/Contents @text#/StructParents #/B[@bead#]"
            f"/Annots[@widget# @note# {link}]{'' if is_inherited else '/Resources @shared'}>>",
            "text": stream(f"{shown('zq#qtext', 9, 9)} /OC /L# BDC /X# Do EMC"),
            "drawing": stream(
                f"{shown('zq#qdrawing', 9, 99)} /I# Do", "/Subtype/Form/BBox[0 0 600 800]/Resources @shared"
            ),
            "image": stream("zq#qimage", "/Subtype/Image/Width 9/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray"),
            "layer": "<</Type/OCG/Name(zq#qlayer)>>",
            "field": "<</FT/Tx/T(f#)/V(zq#qanswer)/Kids[@widget#]>>",
            "widget": "<</Subtype/Widget/Parent @field#/P @page#/Rect[0 0 9 9]>>",
            "note": "<</Subtype/Text/Rect[0 0 9 9]/Contents(zq#qnote)>>",
            "mark": f"<</Title(zq#qmark)/Parent @outlines{place}{f'/Next @mark{n + 1}' * (n + 1 < count)}>>",
            "tag": "<</S/Figure/P @all/Alt(zq#qalt)/Pg @page#/K[0<</Type/OBJR/Obj @note#>>]>>",
            "thread": "<</F @bead#/I<</Title(zq#qarticle)>>>>",
            "bead": "<</T @thread#/N @bead#/V @bead#/P @page#/R[0 0 9 9]>>",
        }
        objects |= {f"{name}{n}": body.replace("#", str(n)) for name, body in own.items()}
    return pdf_file(objects)


PLACES = ("text", "drawing", "image", "layer", "answer", "note", "mark", "place", "old", "alt", "id", "article")


@pytest.mark.parametrize("seed", range(12))
def test_a_removed_page_leaves_the_file(seed):
    chance = random.Random(seed)
    data, kept = tangled(5, chance), chance.sample(range(5), chance.randint(1, 4))
    staying, going = (",".join(str(n + 1) for n in side) for side in (kept, {*range(5)} - {*kept}))
    if seed % 3 < 2:
        after, places = (
            edited("pdf", data, [op("keep_pages", pages=staying), op("delete_pages", pages=going)][seed % 3]).data,
            PLACES,
        )
    else:
        after, places = edited("pdf", page(""), op("append", path="b", pages=staying), b=data).data, PLACES[:7]
    left = everything(after)
    assert {n for n in range(5) if f"zq{n}q" in left} == set(kept)
    assert [place for place in places for n in kept if f"zq{n}q{place}" not in left] == []
    assert len(pypdfium2.PdfDocument(after)) == len(kept) + (seed % 3 == 2)


def page(content, catalog="", **more):
    resources = f"{FONT}/Properties<</L @layer>>" if "layer" in more else FONT
    return pdf_file(
        {
            "root": f"<</Type/Catalog/Pages @pages{catalog}>>",
            "pages": "<</Type/Pages/Count 1/Kids[@page]>>",
            "page": f"<</Type/Page/Parent @pages/MediaBox[0 0 99 99]/Contents @text/Resources<<{resources}>>>>",
            "text": stream(content),
            **more,
        }
    )


def test_appended_layers_stay_hidden_or_shown():
    states = {"/OFF[@layer]": False, "/BaseState/OFF": False, "": True, "/BaseState/OFF/ON[@layer]": True}
    files = [
        page(
            "/OC /L BDC 0 0 99 99 re f EMC",
            f"/OCProperties<</OCGs[@layer]/D<<{state}>>>>",
            layer="<</Type/OCG/Name(a)>>",
        )
        for state in states
    ]
    for first, is_shown in zip(files, states.values(), strict=True):
        named = {str(number): file for number, file in enumerate(files)}
        after = pypdfium2.PdfDocument(edited("pdf", first, *(op("append", path=name) for name in named), **named).data)
        assert [one.render().to_pil().getpixel((9, 9))[0] == 0 for one in after] == [is_shown, *states.values()]


def test_an_appended_link_leads_to_its_own_files_page():
    data = tangled(2, random.Random(3))
    after = PdfReader(io.BytesIO(edited("pdf", data, op("append", path="b"), b=data).data))
    for added in after.pages[2:]:
        link = added["/Annots"][2].get_object()
        assert (link.get("/Dest") or link["/A"]["/D"])[0] in [one.indirect_reference for one in after.pages[2:]]
    assert set(after.get_fields()) >= {"f0", "f1", "form2.f0", "form2.f1"}


def test_a_form_whose_pages_exist_only_as_xfa_is_not_joined():
    with pytest.raises(DocumentError, match="print it to a new PDF"):
        edited("pdf", page(""), op("append", path="b"), b=page("", "/NeedsRendering true"))


def test_appended_attachments_are_kept_even_under_one_name():
    def bill(total):
        catalog = "/AF[@file]/Names<</EmbeddedFiles<</Names[(bill.xml) @file]>>>>"
        return page("", catalog, file="<</Type/Filespec/F(bill.xml)/EF<</F @data>>>>", data=stream(total))

    after = PdfReader(
        io.BytesIO(
            edited("pdf", bill("1"), op("append", path="b"), op("append", path="c"), b=bill("2"), c=bill("3")).data
        )
    )
    assert dict(after.attachments) == {"bill.xml": [b"1"], "bill (2).xml": [b"2"], "bill (3).xml": [b"3"]}
    assert len(after.root_object["/AF"]) == 3
