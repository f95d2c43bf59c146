"""Looking at a document where there is a browser and no LibreOffice."""

import base64
import io

import psutil
import pytest
from PIL import Image

from buddy.cli import doctor
from buddy.office import create, draw, libreoffice
from buddy.office.errors import DocumentError
from buddy.office.previews import viewer_content
from buddy.office.types import FULL, View
from buddy.office.viewer import browser, files
from tests.support.charts import chart_pixels, charted_book

needs_browser = pytest.mark.skipif(not browser.program(), reason="no browser is installed")


@pytest.fixture(autouse=True)
def no_libreoffice(monkeypatch):
    monkeypatch.setattr(libreoffice, "program", lambda: None)


def picture(url):
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


@needs_browser
def test_a_range_is_drawn_with_its_chart_and_the_browser_ends():
    before = set(psutil.Process().children(recursive=True))
    drawing = draw("a.xlsx", charted_book(), View(range="A1:H17"))
    [cells] = map(picture, drawing.images)
    assert "Sales!A1:H17" in drawing.caption and chart_pixels(cells) > cells.width * cells.height / 10
    assert set(psutil.Process().children(recursive=True)) <= before


@needs_browser
def test_only_the_slides_that_are_asked_for_are_drawn():
    deck = create("pptx", "## One\n\na\n\n## Two\n\nb\n\n## Three\n\nc\n", {}).data
    drawing = draw("a.pptx", deck, View(pages="2-"))
    assert drawing.caption == "[Pictures of slide 2, 3, of 3.]" and len(set(drawing.images)) == 2
    assert picture(drawing.images[0]).width == 1600


def test_with_no_browser_either_the_error_names_both(monkeypatch):
    monkeypatch.setattr(browser, "program", lambda: None)
    with pytest.raises(DocumentError, match="LibreOffice, or Edge, Chrome or Chromium"):
        draw("a.xlsx", charted_book(), FULL)


def test_a_build_without_the_library_says_so_and_still_shows_the_text(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "_HERE", tmp_path)
    finding, content = doctor._viewer(), viewer_content("a.xlsx", charted_book(), 1)
    assert finding.status == "warning" and "@silurus/ooxml was not fetched" in finding.detail
    assert "1234.5" in content["text"] and "buddy doctor" in content["notes"][0]
