"""Works out when a schedule is due, and puts its times into words."""

import itertools
import time
import zoneinfo
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from buddy.common.errors import UsageError
from buddy.text.i18n import tr


@dataclass(frozen=True)
class Cron:
    expression: str
    """Five fields, or six with seconds first."""
    timezone: str

    @classmethod
    def parse(cls, expression: str, timezone: str | None = None) -> Self:
        """Check what the user gave. The time zone is this computer's by default. Blocks."""
        fields = expression.split()
        cron = cls(" ".join(fields), _zone_name(timezone))
        # croniter also takes R, for "at random", on which two workers would not agree.
        if len(fields) in (5, 6) and not any(field.upper().startswith("R") for field in fields):
            try:
                cron.upcoming(1)
                return cron
            except ValueError:
                pass
        raise UsageError(
            tr(
                "{cron} names no time that will come. Give minute, hour, day, month and weekday, in quotes:"
                ' "0 17 * * 5" is every Friday at 17:00.',
                cron=repr(expression),
            )
        )

    def ticks(self, after: float) -> Iterator[datetime]:
        from croniter import croniter

        times = croniter(self.expression, self.local(after), second_at_beginning=True)
        at_set_hours = not self.expression.split()[-4].startswith("*")
        while True:
            tick = self.local(times.get_next(float))
            if not (tick.fold and at_set_hours):  # when clocks go back, 01:30 comes twice, and counts once
                yield tick

    def upcoming(self, count: int) -> list[datetime]:
        return list(itertools.islice(self.ticks(time.time()), count))

    def next_after(self, moment: float) -> float:
        return next(self.ticks(moment)).timestamp()

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, zoneinfo.ZoneInfo(self.timezone))


def _zone_name(given: str | None) -> str:
    import tzlocal

    try:
        return zoneinfo.ZoneInfo(given or tzlocal.get_localzone_name() or "").key
    except (LookupError, ValueError, OSError):
        fault = (
            tr("There is no time zone {name}.", name=given) if given else tr("This computer's time zone is unknown.")
        )
        raise UsageError(fault + " " + tr("Give --timezone with a name such as Asia/Shanghai.")) from None


def day_and_time(moment: datetime) -> str:
    weekday = tr("Mon Tue Wed Thu Fri Sat Sun").split()[moment.weekday()]
    return f"{weekday} {moment:%Y-%m-%d %H:%M}" + (f":{moment:%S}" if moment.second else "")


def next_times(cron: Cron) -> list[str]:
    heading = tr("Its next three times, in {zone}:", zone=cron.timezone)
    return [heading, *(f"  {day_and_time(moment)}" for moment in cron.upcoming(3))]
