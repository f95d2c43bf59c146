"""HTTP to one endpoint, through the `openai` package. Slow to import: reach it through `LazyConnection`."""

import contextlib
import json
import re
import ssl
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
from socksio import SOCKSError

from buddy import __version__
from buddy.common.errors import UsageError
from buddy.common.network import proxy_for
from buddy.model.base import ModelError
from buddy.model.endpoint import Endpoint
from buddy.model.transport import sdk
from buddy.model.transport.refusal import Refusal, proxy_hint
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import redact

_CONNECT_SECONDS = 15
_COMPACT = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"), default=str)


class _Client(sdk.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | sdk.Omit]:
        """The package would add headers from OPENAI_* variables, whoever the endpoint is."""
        return {"Content-Type": "application/json", "User-Agent": f"buddy/{__version__}"}


class Connection:
    """Creating one blocks. A request raises Refusal if the endpoint turns it down, else ModelError."""

    def __init__(self, endpoint: Endpoint, environ: Mapping[str, str]) -> None:
        self._endpoint, proxy = endpoint, proxy_for(endpoint.address, environ, endpoint.options.proxy)
        self.proxy = proxy and proxy.partition("://")[2].rpartition("@")[2].rstrip("/")
        """Its host and port, without a password."""
        self._has_answered = False
        options, key = endpoint.options, endpoint.key.value
        self._headers: dict[str, Any] = {"Authorization": f"Bearer {key}" if key else sdk.Omit()}
        for name, value in options.headers.items():
            if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and re.fullmatch(r"[ -~]*", value.strip())):
                raise UsageError(tr("The header {name} in the model's settings must be plain ASCII.", name=name))
            self._headers["Authorization" if name.lower() == "authorization" else name] = value.strip()
        try:
            http = httpx2.AsyncClient(verify=_tls(endpoint), proxy=proxy, trust_env=False)
        except (ValueError, httpx2.InvalidURL):
            raise UsageError(
                tr("The proxy is not an http, https or socks5 URL. Correct `proxy` in the settings, or HTTPS_PROXY.")
            ) from None
        self._base_url = endpoint.url.value.partition("?")[0].rstrip("/")
        self._client = _Client(
            base_url=self._base_url,
            default_query=dict(parse_qsl(urlsplit(endpoint.url.value).query)),
            api_key=key or "unused",
            http_client=http,
            timeout=httpx2.Timeout(options.timeout, connect=min(options.timeout, _CONNECT_SECONDS)),
            max_retries=0,
        )

    async def get(self, url: str) -> bytes:
        """Fetch a page. `url` is relative to the endpoint's, or a whole one on the same server."""
        with self._translating():
            response = await self._client.get(url, cast_to=httpx2.Response, options={"headers": self._headers})
        return response.content

    @contextlib.asynccontextmanager
    async def stream(self, path: str, body: dict[str, Any], keep_alive: bool) -> AsyncIterator[AsyncIterator[bytes]]:
        """Send a request, and give the response's bytes as they come.

        The package's typed path costs ten times as much, and hides faults."""
        content = _COMPACT.encode(body).encode(errors="replace")
        headers = self._headers if keep_alive else self._headers | {"Connection": "close"}
        with self._translating():
            response = await self._client.post(
                self._base_url + path,  # the package would parse three URLs to join them
                cast_to=httpx2.Response,
                content=content,
                options={"headers": headers},
                stream=True,
                stream_cls=sdk.AsyncStream[object],
            )
            assert isinstance(response, httpx2.Response)
            self._has_answered = True
            try:
                yield response.aiter_bytes()
            finally:
                await response.aclose()

    async def close(self) -> None:
        await self._client.close()

    @contextlib.contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except sdk.APIStatusError as error:
            raise Refusal(error.status_code, error.response.text, error.response.headers) from None
        except (sdk.APIConnectionError, httpx2.HTTPError, SOCKSError, OSError) as error:
            raise self._unreachable(list(_causes(error))) from None

    def _unreachable(self, causes: list[BaseException]) -> ModelError:
        def caused_by(*kinds: type[BaseException]) -> bool:
            return any(isinstance(cause, kinds) for cause in causes)

        url, where = self._endpoint.address, self._endpoint.url.where
        reason = one_line(redact(next(filter(None, map(str, reversed(causes))), "")), 160)
        if caused_by(ssl.SSLCertVerificationError):
            message = tr("The certificate of {url} is not trusted ({reason}).", url=url, reason=reason)
            fix = tr(
                "If a private authority signed it, add that to the system's store or set `ca_file` to its PEM file."
            )
        elif re.search("CERTIFICATE_REQUIRED|UNKNOWN_CA|BAD_CERTIFICATE", reason):
            message = tr("{url} wants a client certificate that it trusts.", url=url)
            fix = tr("Set `client_cert` to a PEM file with the certificate and its key.")
        elif re.search("WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE", reason):
            message = tr("{url} does not speak https.", url=url)
            fix = tr("Start the URL ({where}) with http:// instead.", where=where)
        elif caused_by(httpx2.ReadTimeout, httpx2.WriteTimeout):
            message = tr("{url} sent nothing for {seconds:g} s.", url=url, seconds=self._endpoint.options.timeout)
            fix = tr("If the model is just slow, raise `timeout` in its settings.")
            return ModelError(f"{message} {fix}", retryable=True)
        elif not caused_by(httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, SOCKSError):
            return ModelError(tr("The connection to {url} broke ({reason}).", url=url, reason=reason), retryable=True)
        else:
            message = tr("Cannot reach {url} ({reason}).", url=url, reason=reason or tr("no answer"))
            fix = tr("Check that the server is running, your network, and the URL ({where}).", where=where)
            if self.proxy:
                fix = proxy_hint(self.proxy)
            # One that has never answered is more likely a wrong address than an outage.
            return ModelError(f"{message} {fix}", retryable=self._has_answered)
        return ModelError(f"{message} {fix}")


def _tls(endpoint: Endpoint) -> ssl.SSLContext:
    if endpoint.address.startswith("http://"):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # never used, and loading the authorities is slow
    options, name = endpoint.options, "SSL_CERT_FILE"
    try:
        context = httpx2.create_ssl_context()
        if options.ca_file:
            name = f"ca_file ({options.ca_file})"
            context.load_verify_locations(options.ca_file)
        if options.client_cert:
            name = f"client_cert ({options.client_cert})"
            context.load_cert_chain(options.client_cert, password="")  # with None, OpenSSL would prompt for one
    except OSError as error:
        message = tr("Cannot load {name}: {reason}. It must be a PEM file.", name=name, reason=error.strerror)
        raise UsageError(message) from None
    return context


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
