"""The `clock` plugin: the `get_current_time` tool."""

import asyncio
import difflib
import zoneinfo
from datetime import datetime

from pydantic import Field

from buddy.plugins.context import PluginContext
from buddy.toolkit.schema import Arguments
from buddy.toolkit.tool import Call, Preview, Tool, ToolError


class GetCurrentTime(Arguments):
    timezone: str | None = Field(None, description="IANA name; the user's by default")


def apply(ctx: PluginContext, config: None) -> None:
    ctx.tool(Tool("get_current_time", "The date and time.", GetCurrentTime, _run, "read", _preview))


async def _preview(call: Call, arguments: GetCurrentTime) -> Preview:
    return Preview(arguments.timezone or "")


async def _run(call: Call, arguments: GetCurrentTime) -> str:
    name = arguments.timezone or call.session.options.timezone
    zone = await asyncio.to_thread(_zone, name) if name else None
    now = datetime.now(zone) if zone else datetime.now().astimezone()
    return f"{now.isoformat(timespec='seconds')} ({now:%A})"


def _zone(name: str) -> zoneinfo.ZoneInfo:
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        known = {zone.rpartition("/")[2].lower(): zone for zone in sorted(zoneinfo.available_timezones())}
        nearest = difflib.get_close_matches(name.rpartition("/")[2].lower(), known, n=1, cutoff=0.8)
        example = known[nearest[0]] if nearest else "Asia/Shanghai"
        raise ToolError(f"There is no time zone {name!r}. Use an IANA name, like {example}.", "bad_arguments") from None
