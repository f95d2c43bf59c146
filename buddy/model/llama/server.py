"""One run of llama.cpp's server on loopback."""

import asyncio
import re
import secrets
import socket
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

from buddy.common import system
from buddy.common.environment import users_environment
from buddy.common.tasks import uninterrupted
from buddy.common.watchdog import Cleanup
from buddy.model.base import ModelError
from buddy.model.endpoint import Endpoint, Sourced
from buddy.model.options import EndpointOptions
from buddy.model.transport.lazy_connection import LazyConnection
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import guard, redact


class LlamaServer:
    def __init__(self, name: str, options: EndpointOptions) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self._port = probe.getsockname()[1]
        # Without a key, any other user of this computer and any web page could use the server.
        guard(key := secrets.token_hex(16))
        url, where = f"http://127.0.0.1:{self._port}/v1", "--local"
        self.link = LazyConnection(
            Endpoint(Sourced(url, where), Sourced(key, where), Sourced(name, where), options), {}
        )
        self._process: asyncio.subprocess.Process | None = None
        self._output: deque[bytes] = deque(maxlen=50)
        self._cleanup = Cleanup()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def start(self, command: Sequence[str], folder: Path, environ: Mapping[str, str]) -> int:
        """Start the server, and return the id of its process."""
        kept = {name: value for name, value in environ.items() if not name.endswith("_API_KEY")}
        self._cleanup.open(await asyncio.to_thread(users_environment, environ))
        self._process = await asyncio.create_subprocess_exec(
            *(*command, "--host", "127.0.0.1", "--port", str(self._port)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=kept | {"LLAMA_API_KEY": self.link.endpoint.key.value, self._cleanup.mark: "llama"},
            **system.DETACHED,
        )
        self._cleanup.watch("tree", self._process.pid)
        self._listening = asyncio.create_task(self._listen(self._process))
        return self._process.pid

    async def wait_until_ready(self) -> None:
        while (await self.link.native("/health")).get("status") != "ok":
            if (await asyncio.wait([self._listening], timeout=0.2))[0]:
                raise ModelError(self._why_it_ended())

    async def stop(self) -> None:
        await self.link.close()
        await uninterrupted(asyncio.to_thread(self._cleanup.close))
        if self._process:
            await asyncio.shield(self._listening)

    async def _listen(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdout
        while output := await process.stdout.read(4096):
            self._output.append(output)
        await process.wait()
        self._cleanup.forget("tree", process.pid)

    def _why_it_ended(self) -> str:
        lines = redact(b"".join(self._output).decode(errors="replace")).strip().splitlines()
        faults = [line for line in lines if re.search(r"error|failed|invalid", line, re.I)] or lines[-1:]
        said = one_line(" ".join(re.sub(r"^[\d.]+ [A-Z] ", "", line) for line in faults[:2]), 300)
        without_paths = re.sub(r"\S*[/\\]\S*", "", " ".join(faults))  # a file may well be in Downloads
        if re.search(r"download|hugging ?face|get_repo|HTTPLIB", without_paths, re.I):
            fix = tr("Check the model's name and your network; set HF_ENDPOINT to use a mirror, or give a GGUF file.")
        else:
            fix = tr("Check that the file is a whole GGUF model that fits in memory, and that llama.cpp is up to date.")
        return tr("llama-server stopped before it was ready.") + f" {fix} [{said}]"
