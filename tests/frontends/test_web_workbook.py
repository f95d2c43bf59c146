"""`buddy web` in Chromium: a colleague hands over a workbook, has it changed, and takes it away.

With SCREENSHOTS set to a folder, it saves pictures there, of both sizes in both languages."""

import os

import pytest
from playwright.async_api import async_playwright

from tests.frontends.served import CHROMIUM, PATIENCE, QUIET, Served, Tab
from tests.support.program import step
from tests.support.rig import until
from tests.support.workbooks import build, grid, op

NAME, BOOK = "销售 报表.xlsx", build([["item", "price"], ["tea", 12]])
DEVICES = {
    "desktop": {"viewport": {"width": 1400, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 750}, "is_mobile": True, "has_touch": True},
}
WORDS = {
    "en-US": {
        "add": "Add files",
        "results": "Results",
        "back": "Back",
        "ask": "Ask Buddy",
        "download": "Download",
        "answer": "Press a letter",
    },
    "zh-CN": {
        "add": "添加文件",
        "results": "成果",
        "back": "返回",
        "ask": "输入 /",
        "download": "下载",
        "answer": "按字母",
    },
}
VISITS = [("desktop", "en-US"), ("phone", "zh-CN")]
VISITS += [("desktop", "zh-CN"), ("phone", "en-US")] if "SCREENSHOTS" in os.environ else []

DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
@pytest.mark.parametrize(("device", "locale"), VISITS)
async def test_a_workbook_goes_in_is_edited_and_comes_out(program, device, locale):
    served, words, phone = Served(program, "--mode", "careful"), WORDS[locale], device == "phone"
    address = f"{served.origin}/elsewhere"
    edit = step("edit_document", path=NAME, edits=[op("set", at="B2", values=[[15]])])
    program.script(edit, f"Tea is 15 now. See {address}")

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = await browser.new_page(locale=locale, **DEVICES[device])
        tab, press = Tab(page), page.touchscreen.tap if phone else page.mouse.click
        screen = await tab.visit(page.goto(served.link))
        await screen.shows(words["ask"])
        await screen.shows("careful")
        await tab.photograph(f"{device}-{locale}-1-welcome")

        if phone:
            async with page.expect_file_chooser() as picking:
                await page.get_by_role("button", name=words["add"]).tap()
            await (await picking.value).set_files({"name": NAME, "mimeType": "application/zip", "buffer": BOOK})
        else:
            await page.evaluate(DROP, [NAME, list(BOOK)])
        await screen.shows(f'@"{NAME}"')
        await page.keyboard.insert_text("茶涨到 15")
        await screen.shows("茶涨到 15")
        if phone:
            await check_the_composer_stays_in_view(tab, "茶涨到 15")
        await tab.photograph(f"{device}-{locale}-2-added")
        screen = await tab.visit(page.reload())
        await screen.shows(f'@"{NAME}" 茶涨到 15')
        if not phone:  # a click that places the cursor opens no tab; the tabs are counted below
            await page.keyboard.insert_text(f" {served.origin}/typed")
            await press(*await tab.place_of("/typed"))
        await page.keyboard.press("Enter")

        await screen.shows(words["answer"])  # until then, the question takes no answer
        await tab.photograph(f"{device}-{locale}-3-approval")
        x, y = await tab.place_of("(y)")
        await press(x, y + 21 * phone)  # a finger's target is at least 44 pixels high

        # Until the turn has ended, the link may move, and the one in the user's message may be the only one.
        await screen.shows("Tea is 15")
        await screen.shows(words["ask"])
        await press(*await tab.place_of("http://"))
        await until(lambda: [other for other in page.context.pages if other.url == address], PATIENCE)
        await page.bring_to_front()
        await tab.photograph(f"{device}-{locale}-4-done")

        await page.get_by_role("button", name=words["results"]).click()
        await screen.shows("price")
        await tab.photograph(f"{device}-{locale}-5-results")
        async with page.expect_download(timeout=PATIENCE * 1000) as saving:
            await press(*await tab.place_of(words["download"]))
        download = await saving.value
        saved = (await download.path()).read_bytes()
        assert download.suggested_filename == NAME and served.token not in download.url
        assert saved == (program.work / NAME).read_bytes() and grid(saved, "A2:B2") == [["tea", 15]]
        await page.get_by_role("button", name=words["back"]).click()
        await screen.shows(words["ask"])
        assert len(page.context.pages) == 2 and not tab.errors

        other_locale = next(other for other in WORDS if other != locale)
        other = Tab(await browser.new_page(locale=other_locale))
        await (await other.visit(other.page.goto(served.link))).shows(WORDS[other_locale]["ask"])
        await browser.close()


async def check_the_composer_stays_in_view(tab, draft):
    page = tab.page
    assert await page.evaluate("document.documentElement.scrollWidth") == 390 and tab.size["width"] <= 50
    for button in await page.get_by_role("button").all():
        box = await button.bounding_box()
        assert min(box["width"], box["height"]) >= 44 and box["x"] + box["width"] <= 390
    for (x, y), keyboard in (((200, 150), "none"), (await tab.place_of(draft), "text")):
        await page.touchscreen.tap(x, y)
        assert await page.locator("textarea").get_attribute("inputmode") == keyboard
    rows = tab.size["height"]
    await page.set_viewport_size({"width": 390, "height": 400})  # as a keyboard does
    await until(lambda: tab.size["height"] < rows, PATIENCE)
    await until(lambda: draft in "".join(tab.screen.text.split("\n")[: tab.size["height"]]), PATIENCE)
    box = await page.locator(".xterm-screen").bounding_box()
    assert box["y"] + box["height"] <= 400
    await tab.photograph("phone-keyboard")
    await page.set_viewport_size(DEVICES["phone"]["viewport"])
