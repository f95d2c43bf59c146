"""`buddy web` in Chromium: thirty files in and out, copying, and the viewer, on a desktop and then on a phone.

With SCREENSHOTS set to a folder, it saves pictures there."""

import asyncio
import io
import zipfile
from functools import partial

import pytest
from PIL import Image
from playwright.async_api import async_playwright, expect

from tests.frontends.served import CHROMIUM, PATIENCE, QUIET, Served, Tab
from tests.support.charts import chart_pixels, charted_book
from tests.support.program import step
from tests.support.workbooks import build

PHONE = {"viewport": {"width": 390, "height": 750}, "is_mobile": True, "has_touch": True, "locale": "zh-CN"}
NAMES = [f"n{number:02}.txt" for number in range(30)]
PASTE = """(text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text.repeat(4_200_000));
    document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""
expect.set_options(PATIENCE * 1000)


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
async def test_results_are_seen_and_taken_away_at_both_sizes(program):
    (program.work / "a.xlsx").write_bytes(build([["no chart yet"]]))
    (program.work / "charted").write_bytes(charted_book())
    program.script(step("shell", command="cp charted a.xlsx; mkdir out; cp n*.txt out"), "All thirty are copied.")
    served, addresses = Served(program, "--allow", "shell"), []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        context = await browser.new_context(viewport={"width": 1400, "height": 800}, locale="en-US")
        await context.add_init_script("delete Navigator.prototype.clipboard")
        context.on("request", lambda request: addresses.append(request.url))
        page = await context.new_page()
        tab = Tab(page)
        screen = await tab.visit(page.goto(served.link))
        await screen.shows("Ask Buddy")

        files = [{"name": name, "mimeType": "text/plain", "buffer": name.encode()} for name in NAMES]
        await page.locator("#picker").set_input_files(files)
        await expect(page.locator("#notices > *")).to_have_text(["Added 30 files to the folder."])
        await page.evaluate(PASTE, "x")
        await expect(page.get_by_text("too long to paste")).to_be_visible()
        await page.get_by_text("too long to paste").click()
        await page.keyboard.press("Enter")
        await screen.shows("Changed a.xlsx")
        await check_copying(tab)

        await page.get_by_role("button", name="Results").click()
        await screen.shows("Results (31)")
        assert await zipped_after(page, page.keyboard.press("a")) == ["a.xlsx", *(f"out/{name}" for name in NAMES)]
        await screen.shows("Files in it: 31.")
        await tab.photograph("viewer-0-results")
        await page.keyboard.press("v")
        await sees_chart(page)
        viewer = page.frame_locator("iframe")
        await expect(viewer.get_by_text("covers cells that hold data")).to_be_visible()
        box = await page.locator(".xterm-screen").bounding_box()
        assert 500 < box["width"] < 700 and box["y"] + box["height"] <= 800
        await tab.photograph("viewer-1-desktop")
        await viewer.get_by_role("button", name="Before").click()
        await expect(viewer.get_by_role("button", name="Data")).to_be_visible()
        await sees_chart(page, False)
        await viewer.get_by_role("button", name="Close").click()
        assert not tab.errors and all(url.removeprefix("blob:").startswith(served.origin) for url in addresses)
        await context.close()

        page = await browser.new_page(**PHONE)
        tab = Tab(page)
        await (await tab.visit(page.goto(served.link))).shows("输入 /")
        await page.keyboard.insert_text("/download out/*.txt ")
        assert len(await zipped_after(page, page.keyboard.press("Enter"))) == 30
        await page.get_by_role("button", name="成果").tap()
        await tab.screen.shows("1,234.50")
        await tab.photograph("viewer-2-phone-results")
        await page.keyboard.press("v")
        await sees_chart(page)
        await tab.photograph("viewer-3-phone")
        for across, down, is_seen in ((0, -460, False), (0, 460, True), (-340, 0, False)):
            await sees_chart(page, is_seen, partial(swipe, page, across, down))
        await browser.close()


async def zipped_after(page, pressing):
    async with page.expect_download(timeout=PATIENCE * 1000) as saving:
        await pressing
    with zipfile.ZipFile(await (await saving.value).path()) as archive:
        assert archive.read("out/n07.txt") == b"n07.txt"
        return archive.namelist()


async def check_copying(tab):
    await tab.page.keyboard.insert_text("/copy ")
    await tab.page.keyboard.press("Enter")
    await tab.screen.shows("Copied 22 characters")
    await tab.page.keyboard.insert_text("Draft: ")
    for key in ("Control+c", "Control+c", "Control+v"):
        await tab.page.keyboard.press(key)
    await tab.screen.shows("Draft: All thirty are copied.")
    await tab.page.keyboard.press("Control+u")


async def sees_chart(page, wanted=True, meanwhile=lambda: asyncio.sleep(0.5)):
    async with asyncio.timeout(PATIENCE):
        while (chart_pixels(Image.open(io.BytesIO(await page.screenshot()))) > 2000) != wanted:
            await meanwhile()


async def swipe(page, across, down):
    finger = await page.context.new_cdp_session(page)
    for stage, kind in enumerate(["touchStart", *["touchMove"] * 5]):
        point = {"x": 195 + across * (stage / 5 - 0.5), "y": 420 + down * (stage / 5 - 0.5)}
        await finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    await finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
async def test_the_demo_ends_on_its_report_beside_the_conversation(program):
    program.env["TMPDIR"] = str(program.root)
    served = Served(program, "--demo")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = await browser.new_page(viewport={"width": 1400, "height": 900}, locale="en-US")
        tab = Tab(page)
        screen = await tab.visit(page.goto(served.link))
        await screen.shows("write INDEX.md")
        await page.keyboard.press("Enter")
        viewer = page.frame_locator("iframe")
        await expect(viewer.get_by_text("Sales report.docx")).to_be_visible()
        await expect(viewer.locator("canvas").first).to_be_visible()
        await browser.close()
