"""Images, scans and drawn pages, for a model that sees and for one that does not."""

import base64
import io

import pytest
from PIL import Image, ImageDraw, ImageFont

from buddy.office import libreoffice
from buddy.office.errors import DocumentError
from buddy.office.pictures import ocr
from buddy.office.pictures.drawing import draw
from buddy.office.types import FULL, View
from buddy.office.xlsx import create
from buddy.service.mentions import attachments_for
from tests.office.prose_files import read
from tests.support.rig import assert_well_formed, calls, say


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def opened(url):
    head, _, data = url.partition(",")
    image = Image.open(io.BytesIO(base64.b64decode(data)))
    assert head == f"data:image/{image.format.lower()};base64"
    return image


def invoice():
    image = Image.new("RGB", (700, 160), "white")
    for left, words in ((20, "Total"), (450, "4820.50")):
        ImageDraw.Draw(image).text((left, 50), words, "black", ImageFont.load_default(44))
    return image


@pytest.fixture
async def seeing(rig):
    await rig.start()
    rig.model.sees_images = True
    return rig


async def test_pictures_follow_all_the_results_of_a_step_and_survive_a_restart(seeing):
    seeing.write("photo.jpg", saved(invoice()))
    seeing.write("scan.pdf", saved(invoice(), "PDF"))
    await seeing.turn(calls(*(("read_file", {"path": name}) for name in ("photo.jpg", "scan.pdf"))), say("ok"))
    await seeing.restart()
    seeing.model.sees_images = True
    await seeing.turn(say("again"))
    messages = seeing.model.requests[-1].messages
    assert_well_formed(messages)
    [parts] = [message["content"] for message in messages if isinstance(message["content"], list)]
    photo, page = (opened(part["image_url"]["url"]) for part in parts if "image_url" in part)
    assert (photo.format, photo.size, page.width) == ("PNG", (700, 160), 1600)


async def test_a_mentioned_scan_comes_with_its_pages(seeing):
    seeing.write("scan.pdf", saved(invoice(), "PDF"))
    text, page = await attachments_for(seeing.session, "@scan.pdf")
    assert "Page 1 is a scan" in text["text"] and opened(page["image"]).width == 1600


def test_a_photo_is_turned_upright_and_scaled_and_a_long_screenshot_is_cut_up():
    sideways = Image.Exif()
    sideways[0x0112] = 6
    [photo] = draw("a.png", saved(Image.new("CMYK", (3000, 1500)), "JPEG", exif=sideways), FULL).images
    assert opened(photo).size == (1000, 2000)
    strips = draw("a.bmp", saved(Image.new("L", (400, 5000)), "BMP"), FULL).images
    assert [opened(strip).width for strip in strips] == [400] * 3


def test_what_is_transparent_becomes_white():
    [url] = draw("a.png", saved(Image.new("RGBA", (40, 40))), FULL).images
    assert opened(url).getpixel((0, 0)) == (255, 255, 255)


def test_many_pages_are_drawn_a_few_at_a_time():
    fax = saved(invoice(), "TIFF", save_all=True, append_images=[invoice()] * 7)
    drawing = draw("fax.tif", fax, FULL)
    assert len(drawing.images) == 6 and 'pages="7,8"' in drawing.caption


def test_an_image_that_was_cut_short_is_not_sent():
    with pytest.raises(DocumentError, match="damaged"):
        draw("a.png", saved(invoice())[:500], FULL)


@pytest.mark.skipif(not libreoffice.program(), reason="LibreOffice is not installed")
def test_a_range_is_drawn_alone():
    book = create.write("## Sheet: First\n" + "a\n" * 50 + "## Sheet: Ann's\n" + "a,b,c,d,e,f\n" * 50)
    drawing = draw("a.xlsx", book, View(sheet="Ann's", range="A2:F3"))
    [cells] = map(opened, drawing.images)
    assert "Ann's!A2:F3" in drawing.caption and cells.width > 5 * cells.height


@pytest.mark.skipif(not ocr.installed(), reason="the ocr extra is not installed")
def test_without_a_model_that_sees_a_tilted_photo_is_read_by_ocr():
    assert read(saved(invoice().rotate(3, fillcolor="white"))).endswith("Total | 4820.50")


async def test_with_neither_the_message_says_what_to_install(rig, monkeypatch):
    monkeypatch.setattr(ocr, "find_spec", lambda name: None)
    assert "buddy-work-agent[ocr]" in read(saved(invoice(), "PDF"))
    with pytest.raises(DocumentError, match=r"buddy-work-agent\[ocr\]"):
        read(saved(invoice()))
    rig.write("scan.pdf", saved(invoice(), "PDF"))
    assert "without look" in (await rig.use("read_file", path="scan.pdf", look=True)).content


def test_a_scan_is_sent_as_jpeg_and_clean_text_as_png():
    grainy = Image.blend(invoice(), Image.effect_noise(invoice().size, 20).convert("RGB"), 0.1)
    sent = (draw("a.bmp", saved(image, "BMP"), FULL).images[0] for image in (grainy, invoice()))
    assert [opened(url).format for url in sent] == ["JPEG", "PNG"]
