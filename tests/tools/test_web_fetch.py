import contextlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.rig import call, say

PAGE = """<html><head><title>Guide</title><script>track()</script></head><body><nav>Menu</nav>
<h1>Setting up</h1><p>See <a href="more">the_rest</a>.</p><ul><li>one</li></ul><pre>a &lt; b</pre></body></html>"""
PDF = """%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 99 99] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Length 27>> stream
BT /F 9 Tf (On paper) Tj ET
endstream endobj
trailer <</Root 1 0 R /Size 5>>
startxref
0
%%EOF"""


class Site(ThreadingHTTPServer):
    """`pages` holds a status, headers and a body for each path. A body of None never ends."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.name = f"127.0.0.1:{self.server_port}"
        self.pages, self.visits, self.closing = {}, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def page(self, path, body, kind="text/html"):
        self.pages[path] = 200, {"Content-Type": kind}, body.encode() if isinstance(body, str) else body
        return f"http://{self.name}{path}"

    def redirect(self, path, target):
        self.pages[path] = 302, {"Location": target}, b""
        return f"http://{self.name}{path}"

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.visits.append(self.path)
        status, headers, body = self.server.pages.get(self.path, (404, {}, b""))
        with contextlib.suppress(OSError):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            while body is None and not self.server.closing.wait(0.02):
                self.wfile.write(b".")
            self.wfile.write(body or b"")


@pytest.fixture
def site():
    with contextlib.closing(Site()) as site:
        yield site


async def fetch(rig, url, **more):
    if rig.service is None:
        await rig.start(profile="code", mode="full")
    return await rig.use("web_fetch", url=url, **more)


async def test_a_page_comes_as_markdown(rig, site):
    content = (await fetch(rig, site.page("/docs/start", PAGE))).content
    link = f"[the_rest](http://{site.name}/docs/more)"
    assert content == f"Title: Guide\n\n# Setting up\n\nSee {link}.\n\n- one\n\n```\na < b\n```"


@pytest.mark.parametrize(("kind", "head"), [("; charset=gb2312", ""), ("", '<meta charset="gbk">'), ("", "")])
async def test_a_chinese_page_in_a_legacy_encoding(rig, site, kind, head):
    url = site.page("/", f"{head}<p>朱镕基在会议上讲话。</p>".encode("gbk"), f"text/html{kind}")
    assert (await fetch(rig, url)).content == "朱镕基在会议上讲话。"


async def test_a_page_keeps_its_date_and_a_table_without_end_tags(rig, site):
    page = '<meta name="PubDate" content="2026-11-02"><table><tr><th>City<th>Yuan<tr><td>Beijing<td>500</table>'
    content = (await fetch(rig, site.page("/", page))).content
    assert content == "Date: 2026-11-02\n\n| City | Yuan |\n| --- | --- |\n| Beijing | 500 |"


async def test_a_page_that_scripts_would_fill_says_so(rig, site):
    assert "JavaScript" in (await fetch(rig, site.page("/", "<title>App</title><script>go()</script>"))).content


async def test_json_stays_as_it_is_and_a_pdf_becomes_text(rig, site):
    assert (await fetch(rig, site.page("/a", '{"<b>": 1}', "application/json"))).content == '{"<b>": 1}'
    assert "On paper" in (await fetch(rig, site.page("/b", PDF, "application/pdf"))).content


async def test_each_site_is_a_question_and_a_redirect_does_not_leave_the_site(rig, site):
    with contextlib.closing(Site()) as other:
        elsewhere = other.page("/", "far")
        site.page("/new", "near")
        await rig.start(profile="code")
        asked = await fetch(rig, site.redirect("/old", "/new"))
        assert asked.rules == [f"web_fetch({site.name})"] and not site.visits
        await rig.session.set_options(allow=asked.rules)
        assert (await fetch(rig, f"http://{site.name}/old")).content == "near"
        assert elsewhere in (await fetch(rig, site.redirect("/away", elsewhere))).content
        assert await rig.turn(call("web_fetch", url=elsewhere), say("unused")) is None
        assert not other.visits


async def test_a_long_page_comes_in_pieces_and_a_huge_one_is_cut(rig, site):
    url = site.page("/", "a" * 24_000 + "b" * 6_000_000, "text/plain")
    first = (await fetch(rig, url)).content
    offset = int(re.search(r"offset=(\d+)", first)[1])
    assert "b" not in first and (await fetch(rig, url, offset=offset)).content.startswith("bbb")
    assert "only its first" in (await fetch(rig, url, offset=4_990_000)).content
    assert (await fetch(rig, url, offset=5_500_000)).error == "bad_arguments"


async def test_a_page_that_trickles_runs_out_of_time(rig, site):
    rig.configure(web_fetch={"timeout": 0.3})
    assert (await fetch(rig, site.page("/", None))).error == "timeout"


async def test_what_cannot_be_fetched_says_why(rig, site):
    assert (await fetch(rig, f"http://{site.name}/absent")).error == "not_found"
    assert "image/png" in (await fetch(rig, site.page("/logo", b"\x89PNG\0", "image/png"))).content
    assert "too many" in (await fetch(rig, site.redirect("/loop", "/loop"))).content
    for url in (rig.write("a.txt", "x").as_uri(), site.name, f"http://me:pw@{site.name}/", "http://["):
        assert (await fetch(rig, url)).error == "bad_arguments"
