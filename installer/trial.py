"""Installs Buddy under Wine, uses it as a person would, upgrades it and uninstalls it. `installer/try` runs this."""

import asyncio
import itertools
import json
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
from playwright.async_api import async_playwright, expect

from installer import wine
from installer.wine import PATIENCE, USER, registry, run, until, windows_path
from tests.frontends import served
from tests.support.server import KEY, Server, calls, says

INSTALLED = USER / "AppData/Local/Programs/Buddy 程序"
"""Like the usual folder of a person whose name has a space and Chinese in it."""
PROGRAM = INSTALLED / "buddy-python"
BUDDY = windows_path(PROGRAM / "bin/buddy.exe")
HOME = USER / "AppData/Local/buddy"
MENU = USER / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Buddy"
USER_PACKAGES = USER / "AppData/Roaming/Python/Python312/site-packages"
"""Where another Python of the person's keeps its libraries."""
WORK, OTHER = USER / "销售 报表", USER / "合同"
FOLDER_MENUS = [rf"Software\Classes\Directory{place}\shell\Buddy" for place in ("", r"\Background")]
LISTING = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\Buddy"
LONG_PATH = ";".join(rf"%USERPROFILE%\工具\{number}" for number in range(400))
STRAY_MODULES = ("buddy", "json", "sitecustomize", "usercustomize", "__main__", "psutil")
"""A folder that someone sent may hold files of these names. None may run."""
STRAY_RAN = USER / "a-stray-module-ran"
TOTAL = {"op": "formula", "range": "B4", "formula": "=SUM(B2:B3)"}
CHART = {"op": "chart", "kind": "column", "data": "A1:B3", "at": "A7", "title": "销售额"}

served.PATIENCE = PATIENCE
expect.set_options(PATIENCE * 1000)


async def main(installer):
    for folder in (WORK, OTHER, HOME, USER_PACKAGES):
        folder.mkdir(parents=True)
    (WORK / "销售.csv").write_bytes("地区,销售额\n华东,120\n华北,80\n".encode("gbk"))
    for folder, name in itertools.product((USER, WORK, OTHER, USER_PACKAGES), STRAY_MODULES):
        (folder / f"{name}.py").write_text(f"open({windows_path(STRAY_RAN)!a}, 'a').write(__file__)")
    run("reg", "add", r"HKCU\Environment", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", LONG_PATH, "/f")
    with Server() as model:
        settings = json.dumps({"model": {"base_url": model.url, "api_key": KEY, "model": "test-model"}})
        (HOME / "config.yaml").write_text(settings)
        async with async_playwright() as playwright:
            chromium = await playwright.chromium.launch(executable_path=served.CHROMIUM, args=served.QUIET)
            page = await chromium.new_page(viewport={"width": 1300, "height": 760}, locale="zh-CN")
            page.set_default_timeout(PATIENCE * 1000)
            trial = Trial(installer, model, served.Tab(page))
            uses = (trial.do_a_job, trial.launch_again, trial.use_the_queue, trial.run_code)
            for step in (trial.install, *uses, trial.upgrade, trial.quit, trial.uninstall):
                began = time.monotonic()
                await step()
                assert not STRAY_RAN.exists(), STRAY_RAN.read_text("gbk")
                print(f"{step.__name__}: passed in {time.monotonic() - began:.0f} s", flush=True)
    assert (HOME / "config.yaml").read_text() == settings


class Trial:
    def __init__(self, installer, model, tab):
        self.installer, self.model, self.tab, self.page = installer, model, tab, tab.page
        self.browser = wine.DefaultBrowser()

    async def start(self):
        return await self.browser.address_after("start", windows_path(MENU / "Buddy.lnk"))

    def tool_results(self):
        messages = self.model.requests[-1]["messages"]
        return [message["content"].strip() for message in messages if message["role"] == "tool"]

    async def install(self):
        run(self.installer, "/S", *f"/D={windows_path(INSTALLED)}".split())  # NSIS takes this one without quotes
        wine.work_round_wine(PROGRAM)
        assert registry("Environment", "Path") == f"{LONG_PATH};{windows_path(PROGRAM / 'bin')}"
        assert [registry(key) for key in FOLDER_MENUS] == ["用 Buddy 打开"] * 2
        assert run(BUDDY, "--version").split() == ["buddy", registry(LISTING, "DisplayVersion")]
        extras = "import aiosmtplib, dbos, dingtalk_stream, imapclient, lark_channel, mcp, ssl, textual_serve"
        run(windows_path(PROGRAM / "python.exe"), "-c", extras)
        run(windows_path(PROGRAM / "python.exe"), "-c", "import win32api, win32job")  # which start MCP servers

    async def do_a_job(self):
        self.model.queue += [
            calls(("script", {"code": "print(sum(int(row[1]) for row in read_table('销售.csv')[1:]))"})),
            calls(("write_file", {"path": "汇总.xlsx", "content": "地区,销售额\n华东,120\n华北,80\n合计"})),
            calls(("edit_document", {"path": "汇总.xlsx", "edits": [TOTAL, CHART]})),
            says("汇总做好了。"),
        ]
        await self.page.goto(await self.start())
        await self.page.get_by_role("button", name="主文件夹").click()
        await self.page.get_by_role("button", name=WORK.name).click()
        await expect(self.page.locator("#path")).to_have_value(windows_path(WORK))
        await self.tab.photograph("wine-1-choose")
        screen = await self.tab.visit(self.page.get_by_role("button", name="在此文件夹中工作").click())
        await screen.shows("test-model")
        await self.page.keyboard.insert_text("汇总销售额，加一张图表")
        await self.page.keyboard.press("Enter")
        await screen.shows("汇总做好了")
        results = self.tool_results()
        assert results[0] == "200", results
        sheet = openpyxl.load_workbook(WORK / "汇总.xlsx", data_only=True).active
        assert (sheet["B4"].value, len(sheet._charts)) == (200, 1), results
        await self.page.get_by_role("button", name="成果").click()
        await screen.shows("成果 (1)")
        await self.page.keyboard.press("v")
        await expect(self.page.frame_locator("iframe").locator("canvas").first).to_be_visible()
        await self.tab.photograph("wine-2-job")

    async def launch_again(self):
        origin = self.page.url
        assert (await self.start()).startswith(origin)
        for key, folder in zip(FOLDER_MENUS, (WORK, OTHER), strict=True):
            command = registry(rf"{key}\command").replace("%V", windows_path(folder))
            link = await self.browser.address_after(*wine.words(command), cwd=folder)
            assert link.startswith(origin) == (folder == WORK)
        await (await self.tab.visit(self.page.goto(link))).shows("test-model")
        await expect(self.page).to_have_title(f"Buddy · {OTHER.name}")
        await self.page.keyboard.press("Control+d")  # the app ends, and can be started again
        await (await self.tab.visit(self.page.locator("#again").click())).shows("test-model")

    async def use_the_queue(self):
        self.model.queue += [
            calls(("write_file", {"path": "周报.docx", "content": "# 周报\n\n一切正常。"})),
            says("好了"),
        ]
        run(BUDDY, "queue", "add", "写周报", cwd=WORK)
        run(BUDDY, "schedule", "add", "元旦", "0 9 1 7 *", "写半年报", cwd=WORK)
        run(BUDDY, "worker", "--drain", cwd=WORK)
        assert [item["status"] for item in json.loads(run(BUDDY, "queue", "--json"))] == ["done"]
        assert (WORK / "周报.docx").exists()

    async def run_code(self):
        code = "import docx\nprint(docx.Document('周报.docx').paragraphs[-1].text)\nexit()"
        self.model.queue += [calls(("run_code", {"code": code})), says("好了")]
        run(BUDDY, "--mode", "full", "-p", "读周报", cwd=WORK)
        assert self.tool_results() == ["一切正常。"], self.tool_results()

    async def upgrade(self):
        run(BUDDY, "worker", "install")
        await self.start_worker()
        (PROGRAM / "left-by-the-old-version").touch()
        before = wine.pythons()
        run(self.installer, "/S")
        wine.work_round_wine(PROGRAM)
        assert len(before) > 3 and set(before).isdisjoint(wine.pythons())
        assert sorted(path.name for path in INSTALLED.iterdir()) == ["buddy-python", "uninstall-buddy.exe"]
        assert not (PROGRAM / "left-by-the-old-version").exists()
        assert registry("Environment", "Path").count("buddy-python") == 1
        assert "汇总销售额" in run(BUDDY, "sessions", cwd=WORK)
        assert "元旦" in run(BUDDY, "schedule")

    async def start_worker(self):
        """Start a worker as the Task Scheduler would. Wine's stores a task, and runs none."""
        before = set(HOME.glob("workers/*"))
        task = ElementTree.parse(HOME / "buddy-worker.xml")
        wine.start(task.findtext(".//{*}Command"), *wine.words(task.findtext(".//{*}Arguments")))
        await until(lambda: set(HOME.glob("workers/*")) - before)

    async def quit(self):
        await self.page.goto(await self.start())
        await self.tab.photograph("wine-3-recent")
        screen = await self.tab.visit(self.page.locator("#recent").get_by_text(WORK.name).click())
        await screen.shows("test-model")
        await self.page.locator("#quit").click()
        await self.page.locator("#really").click()
        await until(lambda: not wine.pythons(), 30)
        await self.start()
        run("start", windows_path(MENU / "退出 Buddy.lnk"))
        await until(lambda: not wine.pythons(), 60)

    async def uninstall(self):
        await self.start()
        await self.start_worker()
        run(registry(LISTING, "UninstallString").strip('"'), "/S")
        await until(lambda: not INSTALLED.exists())
        assert not (wine.pythons() or MENU.exists() or (HOME / "buddy-worker.xml").exists())
        assert not any(map(registry, FOLDER_MENUS)) and not registry(LISTING, "DisplayName")
        assert registry("Environment", "Path") == LONG_PATH
        assert (HOME / "buddy.db").exists() and (WORK / "汇总.xlsx").exists()


if __name__ == "__main__":
    asyncio.run(main(windows_path(Path(sys.argv[1]))))
