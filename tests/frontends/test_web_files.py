"""`buddy web`: files in and out, and the browser's language, over plain HTTP."""

import io
import random

import pytest
from aiohttp.test_utils import make_mocked_request

from buddy.frontends.web.language import browser_language
from buddy.service.uploads import LARGEST_UPLOAD
from buddy.text.file_names import safe_name
from tests.frontends.served import PATIENCE, Served, browser_like, connect
from tests.support.program import step
from tests.support.rig import until


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("销售 报表(1).xlsx", "销售 报表(1).xlsx"),
        ("../../a.csv", "a.csv"),
        ("C:\\Users\\me\\a.csv", "a.csv"),
        (".env", "env"),
        ("..", "file"),
        ("", "file"),
        ("-rf", "rf"),
        ('a:b"?.txt. ', "a_b__.txt"),
        ("Nul.txt", "_Nul.txt"),
        ("a\u202excod\x00\n.exe", "axcod .exe"),
        ("cafe\u0301\u3000.txt", "café .txt"),
        ("长" * 200 + ".xlsx", "长" * 66 + ".xlsx"),
    ],
)
def test_an_upload_gets_a_plain_name(given, name):
    assert safe_name(given) == name


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("zh-CN,zh;q=0.9,en;q=0.8", "zh"),
        ("en-GB,zh;q=0.9", "en"),
        ("fr, en;q=0.2, zh-Hant-TW; q=0.5", "zh"),
        ("de,zh;q=0", "en"),
        (";;q=x,*", "en"),
    ],
)
def test_the_language_is_the_one_that_the_browser_ranks_highest(header, code):
    assert browser_language(make_mocked_request("GET", "/", {"Accept-Language": header})) == code


async def test_files_pass_only_with_the_token_and_overwrite_nothing(program):
    data = random.Random(1).randbytes(300_000)
    program.script(step("shell", command="cp a.bin copy.bin; ln -s ../outside link; echo K=1 > made.env"), "all done")
    program.configure(ui={"language": "en"}, permissions={"deny": ["read_file(private/*)"]})
    outside = program.work.parent / "outside"
    (program.work / "a (2).bin").symlink_to(outside)
    served = Served(program, "--allow", "shell")

    async def post(client, route, rest="", data=b"x", token=served.token, origin=served.origin):
        headers = {"Origin": origin} if origin else {}
        async with client.post(f"{served.origin}/{route}/{token}{rest}", data=data, headers=headers) as response:
            return response.status, await response.read()

    async with browser_like() as client, browser_like() as without_cookie:
        client.headers["Accept-Language"] = "zh-CN"
        (await client.get(served.link)).release()
        assert (await post(client, "upload", "?name=early"))[0] == 409
        tab, screen, watching = await connect(served, client)
        await screen.shows("Ask Buddy")
        assert await post(client, "upload", "?name=../a.bin", data) == (200, b"a.bin")
        assert await post(client, "upload", "?name=a.bin", b"") == (200, b"a (3).bin")
        status, reason = await post(client, "upload", "?name=big", io.BytesIO(bytes(LARGEST_UPLOAD + 2)))
        assert status == 413 and "超过" in reason.decode()
        await screen.shows('@a.bin @"a (3).bin"')
        await screen.shows("F1 help")  # the setting wins over the browser
        assert (program.work / "a.bin").read_bytes() == data and not outside.exists()

        outside.write_text("private")
        for _ in range(2):
            await tab.send_json(["stdin", "\x03"])
        await screen.shows("Drag over some text")
        assert "@a.bin" in screen.text
        await tab.send_json(["stdin", "\x15go\r"])
        await screen.shows("all done")
        await tab.send_json(["action", "results"])
        await screen.shows("Download")
        for refusal in (None, "is a link", "may hold a key"):
            if refusal:
                await tab.send_json(["stdin", "\x1b[B"])
                await screen.shows(refusal)
            await tab.send_json(["stdin", "o"])
            await screen.shows(refusal or "to your browser")
        await until(lambda: any(kind == "download" for kind, _ in screen.messages), PATIENCE)
        [offer] = [value for kind, value in screen.messages if kind == "download"]
        key = f"/{offer['key']}"
        for route, rest in (("upload", "?name=refused"), ("download", key), ("view", "")):
            assert (await post(without_cookie, route, rest))[0] == 403
            for wrong in ({"token": "null"}, {"origin": None}, {"origin": "http://other.test"}):
                assert (await post(client, route, rest, **wrong))[0] == 403
        assert offer["name"] == "copy.bin" and await post(client, "download", key) == (200, data)
        assert (await post(client, "download", key))[0] == (await post(client, "download", "/a.bin"))[0] == 404

        await tab.send_json(["action", "back"])
        await screen.shows("Ask Buddy")
        (program.work / "up").symlink_to(program.work.parent)
        program.write("private/pay.csv", "1")
        for path, answer in {
            "up/outside": "inside the workspace",
            "private/pay.csv": "private/*",
            '@"a (3).bin"': "Sent a (3).bin",
        }.items():
            await tab.send_json(["stdin", f"\x1b[200~/download {path} \x1b[201~\r"])
            await screen.shows(answer)
        await until(lambda: screen.messages[-1][0] == "download", PATIENCE)
        assert [value["name"] for kind, value in screen.messages if kind == "download"] == ["copy.bin", "a (3).bin"]
        await tab.close()
        await watching
    names = {"a.bin", "a (2).bin", "a (3).bin", "copy.bin", "link", "made.env", "up", "private"}
    assert {path.name for path in program.work.iterdir()} == names
