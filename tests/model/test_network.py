"""Proxies and certificates. The name `model.invalid` is reached only through a proxy that the test starts."""

import asyncio
import contextlib
import shutil
import ssl
import subprocess

import pytest

from buddy.common.errors import UsageError
from buddy.common.network import proxy_for
from tests.model.requesting import ask, failure
from tests.support.server import Response, Server, says

FAR = "http://model.invalid/v1"


@pytest.mark.parametrize(
    ("url", "environ", "setting", "proxy"),
    [
        ("https://a.invalid", {"HTTPS_PROXY": "p:1", "ALL_PROXY": "q:2"}, None, "http://p:1"),
        ("http://a.invalid", {"HTTPS_PROXY": "p:1", "all_proxy": "socks://q:2"}, None, "socks5://q:2"),
        ("http://a.invalid", {"ALL_PROXY": "p:1"}, "http://own:3", "http://own:3"),
        ("http://a.invalid", {"ALL_PROXY": "p:1"}, False, None),
        ("http://b.a.invalid", {"ALL_PROXY": "p:1", "NO_PROXY": "x, .a.invalid"}, None, None),
        ("http://ba.invalid", {"ALL_PROXY": "p:1", "NO_PROXY": "a.invalid"}, None, "http://p:1"),
        ("http://192.0.2.9:8000", {"ALL_PROXY": "p:1", "no_proxy": "192.0.2.0/24"}, None, None),
        ("http://b.a.invalid", {"ALL_PROXY": "p:1", "NO_PROXY": "*.a.invalid"}, None, None),
        ("http://[2001:db8::1]:8000", {"ALL_PROXY": "p:1", "NO_PROXY": "2001:db8::1"}, None, None),
        ("http://localhost:8000", {"ALL_PROXY": "p:1"}, "http://own:3", None),
        ("http://[::1]:8000", {"ALL_PROXY": "p:1"}, None, None),
    ],
)
def test_which_proxy_is_taken(url, environ, setting, proxy):
    assert proxy_for(url, environ, setting) == proxy


async def test_through_an_http_proxy(connect, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.root)
    server.queue = [says("ok")]
    assert (await ask(await connect(FAR))).text == "ok" and server.visited[-1] == f"{FAR}/chat/completions"


async def test_through_a_socks_proxy(connect, rig, server, monkeypatch):
    asked_for = []

    async def relay(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(4096):
                writer.write(data)

    async def socks(reader, writer):
        await reader.readexactly((await reader.readexactly(2))[1])
        writer.write(b"\x05\x00")
        asked_for.append((await reader.readexactly((await reader.readexactly(5))[4] + 2))[:-2])
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        far_reader, far_writer = await asyncio.open_connection(*server.server_address)
        await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer))

    async with await asyncio.start_server(socks, "127.0.0.1", 0) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks://127.0.0.1:{proxy.sockets[0].getsockname()[1]}/")
        server.queue = [says("ok")]
        assert (await ask(await connect(FAR))).text == "ok" and asked_for[0] == b"model.invalid"
        await rig.aclose()


async def test_a_dead_proxy_is_blamed_without_its_password(connect):
    with Server() as gone:
        pass
    error = str(await failure(await connect(FAR, proxy=gone.root.replace("//", "//me:hush@"))))
    assert f"proxy at 127.0.0.1:{gone.server_port}" in error and "hush" not in error


@pytest.mark.parametrize("status", [407, 502])
async def test_a_proxy_that_answers_in_the_servers_place_is_named(connect, server, status):
    server.fallback = Response([b"Proxy Authentication Required" * (status == 407)], status)
    assert f"proxy at 127.0.0.1:{server.server_port}" in str(await failure(await connect(FAR, proxy=server.root)))


async def test_a_proxy_of_another_kind_is_blamed(connect):
    async def not_socks(reader, writer):
        with contextlib.closing(writer):
            await reader.read(1)
            writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    async with await asyncio.start_server(not_socks, "127.0.0.1", 0) as proxy:
        model = await connect(FAR, proxy=f"socks5://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        assert "Check the proxy" in str(await failure(model))


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """A self-signed certificate with its key: the server's, its authority and the client's, all in one."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - -subj /CN=test"
    made = subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], capture_output=True, check=True)
    path = tmp_path_factory.mktemp("tls") / "test.pem"
    path.write_bytes(made.stdout)
    return path


def secure_server(pem, clients=ssl.CERT_NONE):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem)
    context.load_cert_chain(pem)
    context.verify_mode = clients
    server = Server(context)
    server.fallback = says("ok")
    return server


async def test_an_unknown_authority_names_its_fix(connect, pem):
    with secure_server(pem) as server:
        error = await failure(await connect(server.url))
    assert "`ca_file`" in str(error) and not error.retryable


async def test_the_systems_store_is_used(connect, pem, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    with secure_server(pem) as server:
        assert (await ask(await connect(server.url))).text == "ok"


async def test_own_certificates_are_found_beside_the_settings(connect, rig, pem):
    shutil.copy(pem, rig.home)
    with secure_server(pem, ssl.CERT_REQUIRED) as server:
        assert (await ask(await connect(server.url, ca_file=pem.name, client_cert=pem.name))).text == "ok"


async def test_a_missing_certificate_file_is_named(connect, server):
    with pytest.raises(UsageError, match=r"ca_file .*absent\.pem"):
        await ask(await connect(server.url.replace("http", "https"), ca_file="absent.pem"))


async def test_https_to_a_plain_server_is_explained(connect):
    async def plain(reader, writer):
        with contextlib.closing(writer):
            await reader.read(4096)
            writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    async with await asyncio.start_server(plain, "127.0.0.1", 0) as server:
        model = await connect(f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        assert "with http://" in str(await failure(model))
