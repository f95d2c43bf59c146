"""The `ssh` host: files and processes on a machine that you can log in to with a key."""

import asyncio
import contextlib
import importlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from pydantic import Field, field_validator

from buddy.common.errors import require_extra
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.host.base import HOST
from buddy.host.options import HostOptions
from buddy.host.remote.host import RemoteFolder, RemoteHost
from buddy.host.remote.link import Channel, worker_command
from buddy.kernel.context import Context
from buddy.text.i18n import tr

if TYPE_CHECKING:
    from asyncssh import SSHClientConnection, SSHClientProcess

provides = [HOST]

_ADDRESS = re.compile(r"(?:(?P<user>\S+)@)?(?:\[(?P<ipv6>[\w:.%]+)\]|(?P<name>\w[\w.-]*))(?::(?P<port>\d{1,5}))?")


class Config(HostOptions):
    address: str = Field(description="`[user@]host[:port]`. The host may be a name from `~/.ssh/config`.")
    workspace: RemoteFolder = Field(description="The folder to work in, as a full path on that machine.")
    identity_file: Path | None = Field(None, description="A private key. Unset, your agent and usual keys are tried.")
    known_hosts: Path | None = Field(None, description="Where the host's key is listed. Unset, the usual file.")
    python: str = Field("python3", description="Python 3.7 or later on that machine.")

    @field_validator("address")
    @classmethod
    def _check_address(cls, address: str) -> str:
        if not (parts := _ADDRESS.fullmatch(address)) or int(parts["port"] or 0) > 65535:
            raise ValueError(tr("write it as user@host or user@host:port"))
        return address


def apply(ctx: Context, config: Config) -> None:
    require_extra("asyncssh", "ssh")
    host = SshHost(config, ctx.get(WORKSPACE_CONFIG).folder)
    ctx.defer(host.close)
    ctx.provide(HOST, host)


class SshHost(RemoteHost):
    def __init__(self, config: Config, folder: Path) -> None:
        """Relative paths of key files start from `folder`."""
        super().__init__(config.address, config.workspace, config.pass_env)
        self._config, self._folder = config, folder

    async def start_worker(self) -> Channel:
        await asyncio.to_thread(importlib.import_module, "asyncssh")
        import asyncssh

        try:
            connection = await asyncssh.connect(**await asyncio.to_thread(self._login))
            try:
                command = worker_command(self._config.python)
                process: SSHClientProcess[bytes] = await connection.create_process(
                    command, encoding=None, stderr=asyncssh.STDOUT, request_pty=False
                )
            except BaseException:
                connection.abort()
                raise
        except asyncssh.HostKeyNotVerifiable:
            message = tr(
                "The host key of {host} is unknown or has changed. Connect once with ssh to check it and add it to "
                "known_hosts.",
                host=self.label,
            )
        except asyncssh.PermissionDenied:
            message = tr(
                "{host} accepted none of your keys. Set identity_file; a key with a passphrase must be in ssh-agent.",
                host=self.label,
            )
        except (OSError, ValueError, asyncssh.Error) as error:
            message = tr(
                "Cannot connect to {host}: {reason}. Check the host's settings and the network.",
                host=self.label,
                reason=str(error) or type(error).__name__,
            )
        else:
            return SshChannel(connection, process)
        raise ConnectionError(message)

    def _login(self) -> dict[str, Any]:
        """Return only the login options that the settings give, so that `~/.ssh/config` decides the rest."""
        config, parts = self._config, _ADDRESS.fullmatch(self._config.address)
        assert parts
        given = {
            "host": parts["name"] or parts["ipv6"],
            "port": parts["port"] and int(parts["port"]),
            "username": parts["user"],
            "client_keys": config.identity_file and [str(self._folder / config.identity_file.expanduser())],
            "known_hosts": config.known_hosts and str(self._folder / config.known_hosts.expanduser()),
        }
        fixed = {"connect_timeout": 20, "keepalive_interval": 15, "ignore_encrypted": True}
        login = fixed | {name: value for name, value in given.items() if value}
        return _without_missing_keys(login) | login


def _without_missing_keys(login: dict[str, Any]) -> dict[str, Any]:
    """Drop the key files that do not exist.

    OpenSSH passes over an IdentityFile that is not there, while asyncssh gives up."""
    from asyncssh import SSHClientConnectionOptions

    options = SSHClientConnectionOptions(**login | {"config": (), "client_keys": None, "agent_identities": None})
    named = cast(list[str], options.config.get("IdentityFile", []))
    present = [name for name in named if Path(name).expanduser().exists()]
    return {} if present == named else {"client_keys": present}


class SshChannel(Channel):
    def __init__(self, connection: "SSHClientConnection", process: "SSHClientProcess[bytes]") -> None:
        self._connection, self._process = connection, process

    async def send(self, data: bytes) -> None:
        self._process.stdin.write(data)
        await self._process.stdin.drain()

    async def receive(self) -> bytes:
        return await self._process.stdout.read(1 << 20)

    async def close(self) -> None:
        with contextlib.suppress(OSError):
            self._process.stdin.write_eof()
            await asyncio.wait_for(self._process.wait_closed(), 2)
        self._connection.abort()
        await self._connection.wait_closed()
