"""What an endpoint said when it turned a request down, and what kind of fault that is."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from buddy.common.coerce import mapping, number, string
from buddy.model.providers import Provider
from buddy.model.transport.sse import parse
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import redact

Kind = Literal["balance", "rate", "overflow", "key", "model", "tools", "url", "filtered", "denied", "busy", "other"]

_KINDS: tuple[tuple[Kind, tuple[int, ...], str], ...] = (
    # The first row whose status or words match decides. Rate limits speak of tokens too, so they precede overflow.
    (
        "balance",
        (402,),
        r"insufficient[ _](\w+[ _])?(balance|quota|credit|fund)|arrearage|余额不足|欠费|额度不足|额度已用尽"
        r'|exceeded_current_quota_error|"code": ?"?(1113|130[89]|1310)\b',  # Kimi's and Zhipu's, for a spent plan
    ),
    ("rate", (429,), r"rate[ _-]?limit|too many requests|throttl|tokens per min|\b[rt]pm\b|限流|速率限制"),
    (
        "overflow",
        (413,),
        r"context[ _](length|size|window)|maximum (allowed input|prompt) length|range of input length"
        r"|exceeded model token limit|input token count.*exceeds|(prompt|input) (is )?too long|maximum model length"
        r"|prompt ?超长|prompt exceeds max length|exceeds? max message tokens|max_seq_len",
    ),
    ("key", (401,), r"(invalid|incorrect)[ _]api[ _-]?key|api[ _]key not valid|authentication|无效的令牌"),
    ("tools", (), r"enable-auto-tool-choice|requires --jinja|(not support|that support) (tool|function)"),
    (
        "model",
        (),
        r"model[ _]not[ _](exist|found)|model\b.{0,100}(not found|not exist|is retired|deprecated)|(unknown|invalid"
        r"|unsupported|no such|not found the|not a valid)[ _]model|supported (api )?model names|deploymentnotfound"
        r"|无可用渠道|模型不存在",
    ),
    (
        "filtered",
        (),
        r'content[ _](filter|policy|exists risk)|data_?inspection_?failed|inappropriate content|"code": ?"?1301\b',
    ),
    ("url", (301, 302, 303, 307, 308, 404, 405), "unexpected endpoint"),
    ("denied", (403,), ""),
    ("busy", (408, 409, 425, 500, *range(502, 505), *range(506, 600)), ""),
)
_WINDOW = re.compile(
    r"(?:maximum (?:context|allowed input|prompt|model) length (?:is|of)|n_ctx\W+|available context size \("
    r"|configured limit of|should be \[1,|model token limit:|tokens allowed \(|max_seq_len \()\s*(\d[\d,]*\d)"
)


@dataclass
class Refusal(Exception):
    """`status` is 200 for a fault that came inside a stream with no code of its own."""

    status: int
    body: str
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_page(self) -> bool:
        return self.body.lstrip().startswith("<")

    @property
    def message(self) -> str:
        """The endpoint's own words, made safe to show."""
        if self.is_page:
            title = re.search(r"<title>([^<]*)", self.body, re.I)
            return one_line(redact(title[1])) if title else ""
        return one_line(redact(_words(parse(self.body.strip().strip("[]"))) or self.body), 400)

    @property
    def retry_after(self) -> float | None:
        from email.utils import mktime_tz, parsedate_tz

        asked = self.headers.get("retry-after", "")
        if moment := parsedate_tz(asked):
            return max(mktime_tz(moment) - time.time(), 0)
        in_body = re.search(r"retryDelay\W+([\d.]+)s", self.body)  # Gemini's
        return number(number(self.headers.get("retry-after-ms")) / 1000, asked, in_body and in_body[1]) or None

    @property
    def window(self) -> int | None:
        found = _WINDOW.search(self.body.lower())
        return int(found[1].replace(",", "")) if found else None

    @property
    def wants_responses(self) -> bool:
        """It sends the client to the Responses API."""
        return self.status in (400, 404, 422) and bool(re.search(r"v1/responses|responses api", self.message, re.I))

    def kind(self, provider: Provider) -> Kind:
        said = "" if self.is_page else f"{self.message} {self.body[:4000]}".lower()
        throttles = provider.throttles_as_quota or re.search("allocated quota|#token-limit", said)
        if self.status == 429 and throttles and not re.search("arrearage|balance|余额|欠费", said):
            return "rate"
        if self.status == 407:  # its words, about authentication, would blame the key
            return "denied"
        for kind, statuses, words in _KINDS:
            if self.status in statuses or (words and re.search(words, said)):
                return kind
        if self.status == 200:
            return "busy" if parse(self.body) else "url"
        return "other"


def status_in_stream(chunk: dict[str, Any]) -> int:
    """Return the HTTP status that an error inside a stream gives as its code, if it does."""
    error = mapping(chunk.get("error")) or chunk
    code = int(number(error.get("code"), error.get("status")))
    return code if 400 <= code < 600 else 200


def _words(body: dict[str, Any] | None) -> str:
    if not body:
        return ""
    error = mapping(body.get("error")) or body
    words = string(body.get("error")) or next(
        filter(None, (string(error.get(n)) for n in ("message", "msg", "detail"))), ""
    )
    upstream = string(mapping(error.get("metadata")).get("raw"))  # where OpenRouter keeps the real cause
    return f"{words}: {_words(parse(upstream)) or upstream}" if upstream else words


def proxy_hint(proxy: str) -> str:
    return tr("Check the proxy at {proxy}, or go direct with NO_PROXY or `proxy: false`.", proxy=proxy)
