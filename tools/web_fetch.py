"""The `web_fetch` plugin: a page as Markdown. Each site is a question of its own, so no redirect leaves the site."""

import asyncio
import codecs
import contextlib
import importlib
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import Field

from buddy import __version__
from buddy.config.options import Options
from buddy.plugins.context import PluginContext
from buddy.text.decoding import decode_text
from buddy.text.html import from_html
from buddy.text.plain import printable
from buddy.toolkit.formats import DOCUMENTS
from buddy.toolkit.functions import call_function
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Tool, ToolError

from .http_client import as_data, http_client

if TYPE_CHECKING:
    from httpx2 import URL, Response

_LARGEST = 5_000_000
_PIECE = 24_000
_MOST_REDIRECTS = 10
_HOST = re.compile(rb"[\w.:-]+")
_HEADERS = {"User-Agent": f"Buddy/{__version__}", "Accept": "text/markdown, text/html;q=0.9, */*;q=0.5"}
_NO_TEXT = "[The page has no text. It may need JavaScript, which is not run. Try another source.]"


class Config(Options):
    timeout: float = Field(30, gt=0, description="Seconds that a page may take.")


class Fetch(Arguments):
    url: str
    offset: int = Field(0, ge=0)


@dataclass
class Page:
    url: str
    media_type: str
    charset: str | None
    data: bytes


def apply(ctx: PluginContext, config: Config) -> None:
    async def run(call: Call, wanted: Fetch) -> str:
        try:
            async with asyncio.timeout(config.timeout):
                page = await _download(await _parse(wanted.url))
                if isinstance(page, str):
                    return f"This redirects to another site, which was not fetched. If you want it, fetch: {page}"
                if page.data.startswith(b"%PDF") and len(page.data) <= _LARGEST and (documents := ctx.find(DOCUMENTS)):
                    text = await documents.read("page.pdf", page.data)
                else:
                    text = await call_function(_as_text, page)
        except TimeoutError:
            raise ToolError(f"The page took longer than {config.timeout:g} s.", "timeout") from None
        return _piece(as_data(text), wanted.offset, cut=len(page.data) > _LARGEST)

    ctx.tool(Tool("web_fetch", "Fetch a web page as Markdown.", Fetch, run, "effect", _preview, timeout=None))


async def _preview(call: Call, wanted: Fetch) -> Preview:
    url = await _parse(wanted.url)
    return Preview(title=str(url), subject=_site(url))


async def _parse(text: str) -> "URL":
    """Parse a URL with the client's own parser, so that the site that is approved is the site that is reached."""
    await asyncio.to_thread(importlib.import_module, "httpx2")
    import httpx2

    try:
        url = httpx2.URL(text.strip())
    except (httpx2.InvalidURL, ValueError) as error:
        raise ToolError(f"That is not a URL: {error}", "bad_arguments") from None
    if (
        url.scheme not in ("http", "https")
        or not _HOST.fullmatch(url.raw_host)
        or url.userinfo
        or (url.port or 0) > 65535
    ):
        raise ToolError("Give a full http or https URL, with no user name or password.", "bad_arguments")
    return url


def _site(url: "URL") -> str:
    """Return a URL's site in ASCII, so that a look-alike name shows as one, and with no final dot to slip past a
    rule."""
    host = url.raw_host.decode().rstrip(".")
    host = f"[{host}]" if ":" in host else host
    return f"{host}:{url.port}" if url.port else host


async def _download(url: "URL") -> Page | str:
    """Return the page, or the address on another site that it redirects to."""
    import httpx2

    try:
        async with await asyncio.to_thread(http_client, headers=_HEADERS, timeout=None) as client:
            for _ in range(_MOST_REDIRECTS):
                async with client.stream("GET", url) as response:
                    if response.next_request is None:
                        return await _read(response)
                    target = response.next_request.url
                if _site(target) != _site(url) or target.scheme not in (url.scheme, "https") or target.userinfo:
                    return str(target)
                url = target
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ToolError(f"Could not fetch from {_site(url)}: {str(error) or type(error).__name__}") from None
    raise ToolError("The page redirects too many times.")


async def _read(response: "Response") -> Page:
    if not response.is_success:
        gone = response.status_code in (404, 410)
        raise ToolError(f"HTTP {response.status_code} {response.reason_phrase}", "not_found" if gone else "failed")
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk[: _LARGEST + 1 - len(data)]
        if len(data) > _LARGEST:
            break
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return Page(str(response.url), media_type, response.charset_encoding, bytes(data))


def _as_text(page: Page) -> str:
    textual = page.media_type.startswith("text/") or page.media_type.endswith(("json", "xml", "javascript", "yaml"))
    if not textual and (b"\0" in page.data[:4096] or page.media_type not in ("", "application/octet-stream")):
        raise ToolError(f"This is {page.media_type or 'a binary file'}, which cannot be read as text.")
    text = _decode(page)
    is_html = "html" in page.media_type or (not page.media_type and "<html" in text[:1000].lower())
    return printable(_markdown(text, page.url) if is_html else text)


def _decode(page: Page) -> str:
    declared = re.search(rb"<meta[^>]{0,200}?charset=[\"']?([\w-]+)", page.data[:4096], re.IGNORECASE)
    with contextlib.suppress(LookupError, UnicodeError):  # no charset, or one that does not exist
        name = codecs.lookup(page.charset or (declared[1].decode() if declared else "")).name
        # Pages that say GB2312 use all of GB18030, as browsers allow.
        return page.data.decode("gb18030" if name in ("gb2312", "gbk") else name, "replace").lstrip("\ufeff")
    return decode_text(page.data, cut=len(page.data) > _LARGEST)


def _markdown(html: str, url: str) -> str:
    page = from_html(html, url=url, skip=["nav", "[hidden]"])
    facts = [f"{name}: {value}" for name, value in (("Title", page.title), ("Date", page.published)) if value]
    return "\n\n".join([*facts, page.markdown or _NO_TEXT])


def _piece(text: str, offset: int, cut: bool) -> str:
    if offset and offset >= len(text):
        raise ToolError(f"The page has only {len(text)} characters.", "bad_arguments")
    end = offset + _PIECE
    if end < len(text):
        return f"{text[offset:end]}\n[{len(text) - end} more characters: fetch again with offset={end}.]"
    return text[offset:] + f"\n[The page goes on, but only its first {_LARGEST} bytes are fetched.]" * cut
