"""One command, from its start to its end."""

import asyncio
import re
from collections.abc import Callable

from buddy.host.base import Process

_BLOCKED = re.compile(
    r"read-only file system|permission denied|operation not permitted|resource busy|EROFS|EACCES"
    r"|network is unreachable|connection refused|name resolution|not resolve|failed to connect|dns error"
    r"|EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED|(cannot|could not|couldn't) connect"
    r"|(/tmp|/run|\.ssh)/\S* .*no such file|no such file.{,20}(/tmp|/run|\.ssh)/|unsupported file type"
    r"|只读文件系统|权限不够|不允许的操作|网络不可达|拒绝连接|无法解析|域名解析",
    re.IGNORECASE,
)
_SANDBOX = (
    "This ran in the sandbox, which has no network, hides secret files, and allows writes only to a /tmp of its own "
    "and the workspace, less .git, .buddy and .env*."
)


async def follow(process: Process, timeout: float | None, *takers: Callable[[bytes], object]) -> int | None:
    """Pass on the output until the shell exits, and give its status; None if time ran out first.

    Unless the shell exits by itself, its whole tree is ended."""
    status = None
    try:
        async with asyncio.timeout(timeout):
            while data := await process.read():
                for take in takers:
                    take(data)
                await asyncio.sleep(0)  # endless output must not keep the loop to itself
            status = await process.wait()
    except TimeoutError:
        pass
    finally:
        if status is None:
            await process.kill()
    return status


def sandbox_hint(process: Process, may_leave: bool, output: str) -> str:
    """Return why a confined command seems to have failed, if it does, and what the model can do about it."""
    if not (process.confined and _BLOCKED.search(output)):
        return ""
    if may_leave:
        return f"[{_SANDBOX} If that stopped it, call shell again with unconfined=true, and the user will be asked.]"
    return f"[{_SANDBOX} It cannot run outside, so if that stopped it, give up and tell the user.]"
