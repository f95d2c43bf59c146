"""An announcement in words that are safe to send: with no secret, no mention, and within a size."""

import re
from dataclasses import replace
from pathlib import PureWindowsPath

from buddy.queue.announcements import Announcement
from buddy.queue.notify.credentials import Credentials
from buddy.text.i18n import later, tr
from buddy.text.plain import one_line, printable

_HEADINGS = {
    "done": later("Buddy has finished: {title}"),
    "stopped": later("Buddy stopped at a limit: {title}"),
    "failed": later("Buddy failed: {title}"),
    "waiting": later("Buddy needs your answer: {title}"),
    "expired": later("Buddy's question has expired: {title}"),
    "missed": later("Buddy could not start a run on time: {title}"),
}
# Any @ but a mail address's; Feishu's <at>; and Slack's <!channel>, since Slack takes the JSON format as it is.
_MENTION = re.compile(
    r"(?<![A-Za-z0-9])@|@(?![A-Za-z0-9-]+\.[A-Za-z0-9])|<(?=\s*/?\s*at\b|!(?:channel|here|everyone|group|subteam))",
    re.IGNORECASE,
)
_FULL_WIDTH = {"@": "＠", "<": "＜"}


def cleaned(announcement: Announcement, credentials: Credentials, *, for_chat: bool) -> Announcement:
    def clean(text: str) -> str:
        text = credentials.hide(printable(text))
        return _MENTION.sub(lambda sign: _FULL_WIDTH[sign[0]], text) if for_chat else text

    told = announcement
    return replace(told, text=clean(told.text), title=clean(told.title), folder=clean(told.folder))


def heading(announcement: Announcement) -> str:
    return tr(_HEADINGS[announcement.status], title=one_line(announcement.title, 120))


def as_text(announcement: Announcement, most_bytes: int) -> str:
    """Write an announcement as plain text. Only the run's own words are cut, so what to do next is always there."""
    top, bottom = heading(announcement), "\n".join(_facts(announcement))
    room = most_bytes - len(f"{top}\n\n\n\n{bottom}".encode())
    return "\n\n".join(filter(None, [top, shortened(announcement, room).strip(), bottom]))


def shortened(announcement: Announcement, most_bytes: int) -> str:
    data = announcement.text.encode()
    if len(data) <= most_bytes:
        return announcement.text
    rest = "…\n" + tr("The rest: {command}", command=f"buddy sessions export {announcement.session}")
    # A cut inside a mail address could leave a mention.
    kept = data[: max(most_bytes - len(rest.encode()), 0)].decode(errors="ignore")
    return re.sub(r"@[A-Za-z0-9.-]*\Z", "", kept) + rest


def _facts(announcement: Announcement) -> list[str]:
    # Either kind of slash, since the folder may be on another system.
    facts = [tr("Folder: {folder}", folder=one_line(PureWindowsPath(announcement.folder).name, 60))]
    if announcement.schedule:
        facts.append(tr("Schedule: {name}", name=announcement.schedule))
    if announcement.session:
        facts.append(tr("Run: {id}", id=announcement.session))
    if announcement.status == "waiting":
        how = tr(
            "A reply here decides nothing. Answer in Buddy, or with `buddy approve {id}` or `buddy reject {id}`.",
            id=announcement.approval,
        )
        facts.append(how)
    return facts
