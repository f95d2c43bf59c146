"""`buddy web`: its checks over plain HTTP, and the app itself in a real Chromium."""

import asyncio
import contextlib
import socket
from types import SimpleNamespace
from unittest.mock import AsyncMock
from urllib.parse import urlsplit

import aiohttp
import psutil
import pytest
from aiohttp import web
from aiohttp.test_utils import make_mocked_request
from playwright.async_api import async_playwright

from buddy.frontends.web import server
from buddy.frontends.web.guard import Guard
from tests.frontends.served import CHROMIUM, PATIENCE, QUIET, Served, Tab, browser_like, connect
from tests.support.program import step
from tests.support.rig import until


def has_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_every_route_needs_the_token_and_our_own_host_and_origin(program):
    program.script()
    served = Served(program)
    script = f"{served.origin}/static/js/textual.js"
    async with browser_like() as client:

        async def status(url, **headers):
            async with client.get(url, headers=headers) as response:
                return response.status

        async def refuses_socket(url, origin):
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await client.ws_connect(url, origin=origin)

        for url in (
            served.origin,
            script,
            f"{served.origin}/?token=错",
            f"{served.origin}/?token=",
            f"{served.origin}/x",
        ):
            assert await status(url) == 403
        await refuses_socket(served.socket, served.origin)
        assert await status(served.link, Host="other.test") == await status(served.link, Host="[:x") == 403
        async with client.get(served.link) as response:
            assert "HttpOnly" in response.headers["Set-Cookie"] and served.token not in response.headers["Set-Cookie"]
            assert "default-src 'self'" in response.headers["Content-Security-Policy"]
            assert served.token not in await response.text()
        assert await status(served.origin) == await status(script) == 200
        assert await status(script, Origin="http://127.0.0.1:1") == await status(script, Host="other.test") == 403
        await refuses_socket(f"{served.origin}/ws/null", served.origin)
        for origin in (None, "null", "http://other.test", "http://127.0.0.1:1"):
            await refuses_socket(served.socket, origin)
    assert not psutil.Process(served.process.pid).children()
    served.process.terminate()
    assert served.process.wait() == 0


@pytest.mark.parametrize(
    ("bind", "host", "known"),
    [
        ("127.0.0.1", "localhost:8000", True),
        ("127.0.0.1", "192.0.2.7:3080", False),
        ("0.0.0.0", "192.0.2.7:3080", True),
        ("0.0.0.0", f"{socket.gethostname()}:3080", True),
        ("0.0.0.0", "other.test:3080", False),
    ],
)
async def test_another_address_still_answers_only_to_its_own_names(bind, host, known):
    async def page(request):
        return web.Response()

    guard = Guard(bind)  # nothing listens: the request is made up
    with contextlib.nullcontext() if known else pytest.raises(web.HTTPForbidden):
        await guard.check(make_mocked_request("GET", f"/?token={guard.token}", {"Host": host}), page)


@pytest.mark.parametrize(("bind", "name"), [("0.0.0.0", socket.gethostname()), ("::1", "[::1]"), ("", "127.0.0.1")])
async def test_only_an_address_that_others_can_reach_gets_the_warning(monkeypatch, capsys, bind, name):
    listen = AsyncMock(return_value=3080)  # nothing listens
    monkeypatch.setattr(server, "_listen", listen)
    serving = asyncio.create_task(server.serve(SimpleNamespace(flags={"bind": bind, "port": 3080})))
    await until(lambda: listen.called)
    serving.cancel()
    await asyncio.wait([serving])
    out, err = capsys.readouterr()
    assert out.startswith(f"http://{name}:3080/?token=") and ("with your rights" in err) == (bind == "0.0.0.0")


def test_a_port_that_cannot_be_used_is_named(program):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port in (taken.getsockname()[1], 70000):
            outcome = program.run("web", "--port", port)
            assert outcome.status == 2 and f"127.0.0.1:{port}" in outcome.err and "--port" in outcome.err


async def test_flags_reach_the_app_which_works_on_without_a_tab_and_ends_with_the_server(program):
    program.script(step("shell", command="touch started; until [ -e go ]; do sleep 0.1; done; touch made"), "all done")
    served = Served(program, "--allow", "shell", "--max-steps", "5")

    async with browser_like() as client:
        (await client.get(served.link)).release()
        tab, screen, watching = await connect(served, client)
        await screen.shows("scripted")
        for message in ("not json", "[]", '["resize", {"width": "x", "height": -1}]'):
            await tab.send_str(message)
        await tab.send_json(["resize", {"width": 120, "height": 40}])
        await tab.send_json(["stdin", "go\r"])
        await until((program.work / "started").exists, PATIENCE)
        await tab.close()
        program.write("go", "")
        await until((program.work / "made").exists, PATIENCE)
        _, screen, watching = await connect(served, client)
        await screen.shows("all done")
        assert b"\x1b[?1006h" in screen.received and b"\x1b[?2004h" in screen.received
        _, screen, last = await connect(served, client)
        for corner in ("all done", "Tools", "Cache hits", "F1 help"):  # all is drawn, though nothing has changed
            await screen.shows(corner)
        await watching  # the newest tab takes over
        app = served.app()
        served.process.kill()
        await until(lambda: has_gone(app), PATIENCE)
        await last


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
async def test_the_index_job_in_chromium_with_chinese_an_approval_and_a_reload(program):
    program.write("docs/部署指南.md", "# 部署指南\n")
    old = program.write("old.log", "old")
    program.script(
        step("list_dir", path="docs"),
        step("write_file", path="INDEX.md", content="- 部署指南\n"),
        "共有 **1** 个文件，索引已写好。",
        step("delete_file", path="old.log"),
        "删除完毕",
    )
    served, addresses = Served(program), []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = await browser.new_page(viewport={"width": 1400, "height": 800})
        tab = Tab(page)
        page.on("request", lambda request: addresses.append(request.url))
        screen = await tab.visit(page.goto(served.link))
        await screen.shows("scripted")
        assert "token" not in page.url

        input_method = await page.context.new_cdp_session(page)
        await input_method.send("Input.imeSetComposition", {"text": "tongji", "selectionStart": 6, "selectionEnd": 6})
        await input_method.send("Input.insertText", {"text": "统计文档并生成索引"})
        await screen.shows("统计文档并生成索引")
        await page.keyboard.press("Enter")
        await screen.shows("索引已写好")
        assert (program.work / "INDEX.md").read_text(encoding="utf-8") == "- 部署指南\n"
        assert "tongji" not in screen.text
        await tab.photograph("index")

        await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        await page.evaluate("navigator.clipboard.writeText('the pasted log')")
        await page.keyboard.type("delete")
        await page.keyboard.press("Shift+Enter")
        await page.keyboard.press("Control+v")
        await screen.shows("the pasted log")
        await page.keyboard.press("Enter")
        await screen.shows("Reject")
        screen = await tab.visit(page.reload())
        await screen.shows("Reject")
        await screen.shows("索引已写好")
        await tab.photograph("approval")
        await page.wait_for_function("() => document.title.startsWith('(1) Buddy')")
        assert old.exists()
        async with asyncio.timeout(PATIENCE):
            while old.exists():  # the dialog takes no key until the keyboard has been still
                await asyncio.sleep(1)
                if old.exists():
                    await page.keyboard.press("y", delay=200)
                    await page.keyboard.press("Enter")
        await screen.shows("Removed old.log")  # the turn has ended, so quitting does not ask

        await page.keyboard.press("Control+d")
        screen = await tab.visit(page.get_by_role("button", name="Open it here").click())
        await screen.shows("统计文档")
        await browser.close()
    assert not tab.errors and {urlsplit(url).netloc for url in addresses} == {urlsplit(served.origin).netloc}
    app = served.app()
    served.process.terminate()
    assert served.process.wait() == 0 and has_gone(app)
    [session] = program.run("sessions", "--json").json()
    history = program.run("sessions", "export", session["id"]).out
    assert "delete\nthe pasted log" in history
