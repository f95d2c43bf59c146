"""What a shortcut starts: one server for a home, a site for each folder, and the dialog that chooses one."""

import asyncio
import json
import subprocess
import sys

import psutil
import pytest
from playwright.async_api import async_playwright, expect

from buddy.common.errors import BuddyError
from buddy.config.home import Home
from buddy.launcher import folders
from buddy.launcher.instance import Instance
from buddy.launcher.server import Server
from buddy.launcher.starting import quit_buddy
from tests.frontends.served import CHROMIUM, PATIENCE, QUIET, Tab, browser_like
from tests.support.rig import until

expect.set_options(PATIENCE * 1000)


@pytest.fixture
async def link(program):
    """The link of a server in this process."""
    home = Home.at(program.home)
    server, file = Server(home), Instance(home).link
    serving = asyncio.create_task(server.run())
    await until(file.exists)
    yield file.read_text()
    server.stopping.set()
    await serving


async def test_commands_need_the_cookie_the_token_and_the_origin_of_their_own_site(program, link):
    origin, token = link.split("/?token=")
    request = {"do": "open", "folder": str(program.work)}

    async def post(token=token, sender=origin, site=origin):
        return await client.post(f"{site}/launcher/{token}", json=request, headers={"Origin": sender})

    async with browser_like() as client:
        assert (await post()).status == 403
        await client.get(link)
        assert [(await post("wrong")).status, (await post(sender="http://127.0.0.1:1")).status] == [403, 403]
        assert not folders.recent(Home.at(program.home))
        opened = (await (await post()).json())["link"]
        await client.get(opened)
        site = opened.split("/?")[0]
        assert (await post(sender=site, site=site)).status == 403


async def test_an_error_is_in_the_language_of_the_page(link):
    origin, token = link.split("/?token=")
    async with browser_like() as client:
        await client.get(link)
        for language, words in (("zh-CN", "找不到文件夹"), ("en-US", "There is no folder")):
            headers, request = {"Origin": origin, "Accept-Language": language}, {"do": "list", "folder": "nowhere"}
            assert (
                words in await (await client.post(f"{origin}/launcher/{token}", json=request, headers=headers)).text()
            )


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
async def test_a_folder_is_chosen_and_changed_and_buddy_is_quit(program, link, monkeypatch):
    monkeypatch.setenv("HOME", str(program.root))
    monkeypatch.setenv("USERPROFILE", str(program.root))
    program.script("hello")
    other = program.write("合同 & co/a.txt", "").parent
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = await browser.new_page(viewport={"width": 1200, "height": 720}, locale="en-US")
        tab = Tab(page)
        await page.goto(link)
        await page.get_by_role("button", name="work", exact=True).click()
        await expect(page.locator("#inside button")).to_have_text([other.name])
        await (await tab.visit(page.get_by_role("button", name="Work in this folder").click())).shows("Ask Buddy")

        await page.get_by_role("button", name="Change folder").click()
        await expect(page.locator("#recent button")).to_have_text(["work"])
        await expect(page.locator("#path")).to_have_value(str(program.root))
        await page.locator("#path").fill("nowhere")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("alert")).to_have_text("There is no folder at nowhere. Choose another.")
        await tab.photograph("launcher-change")
        # This folder is gone by the time its app starts, so the app fails.
        await page.route("**/?token=*", lambda route: (other.rename(other.with_name("moved")), route.continue_())[1])
        await page.locator("#path").fill(f'"{other}"')
        await page.get_by_role("button", name="Work in this folder").click()
        await expect(page).to_have_title(f"Buddy · {other.name}")
        await expect(page.locator("#closed")).to_contain_text("launcher.log")

        await page.locator("#quit").click()
        await tab.photograph("launcher-quit")
        await page.locator("#really").click()
        await expect(page.get_by_text("You can close this tab.")).to_be_visible()
        assert not tab.errors
        await browser.close()
    await until(lambda: not Instance(Home.at(program.home)).is_running(), PATIENCE)


@pytest.mark.skipif(sys.platform == "win32", reason="the browser is a shell script")
def test_launches_share_one_server_which_is_replaced_if_it_is_killed(program):
    home, opened = Home.at(program.home), program.root / "opened"
    browser = program.write(
        program.root / "browser", f'#!/bin/sh\ngrep -o \'http://[^"]*\' "${{1#file://}}" >>"{opened}"\n'
    )
    browser.chmod(0o755)

    def start(*arguments):
        command, environment = [sys.executable, "-m", "buddy.launcher", *arguments], {"BROWSER": str(browser)}
        return subprocess.Popen(command, cwd=program.work, env=program.env | environment, stderr=subprocess.PIPE)

    def launch(*arguments):
        return start(*arguments).communicate()[1].decode() or opened.read_text().split()[-1]

    def servers():
        found = psutil.process_iter(["cmdline", "environ"])
        ours = (one for one in found if (one.info["environ"] or {}).get("BUDDY_HOME") == str(program.home))
        return [one for one in ours if "buddy.launcher.server" in one.info["cmdline"]]

    try:
        assert [process.communicate()[1] for process in (start(), start())] == [b"", b""]
        [chooser] = set(opened.read_text().split())
        assert chooser != launch(".") == launch()
        assert "There is no folder at" in launch("missing")
        [server] = servers()
        server.kill()
        assert launch() != chooser
        program.write(home.settings_file, "model: [")
        assert "config.yaml" in launch(".")
        assert folders.recent(home) == [str(program.work)]
    finally:
        quit_buddy(home)
    assert not Instance(home).is_running()


def test_recent_folders_are_few_and_survive_a_damaged_file(program):
    home = Home.at(program.home)
    for damaged in ("{", "7", json.dumps([1, None])):
        program.write(program.home / "launcher/recent.json", damaged)
        assert folders.recent(home) == []
    for number in (*range(12), 9):
        folders.remember(home, program.work / str(number))
    assert folders.recent(home) == [str(program.work / str(number)) for number in (9, 11, 10, 8, 7, 6, 5, 4)]


def test_a_listing_has_only_the_folders_that_a_person_sees(program):
    for name in ("b/x", "A/x", ".git/x", "file"):
        program.write(name, "")
    assert [name for name, _ in folders.subfolders(program.work)] == ["A", "b"]
    with pytest.raises(BuddyError, match="no folder"):
        folders.find(str(program.work / "file"))
