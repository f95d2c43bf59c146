"""The keys of the list of sessions, which can be clicked too."""

from collections.abc import Awaitable, Callable

from textual import events
from textual.content import Content
from textual.style import Style
from textual.widgets import Static

from buddy.text.i18n import language, tr


class SidebarButtons(Static):
    ALLOW_SELECT = False

    def __init__(self, on_verb: Callable[[str], Awaitable[None]]) -> None:
        super().__init__(id="sidebar-keys")
        self._on_verb, self._language = on_verb, ""

    def relabel(self) -> None:
        if self._language != language():
            self._language = language()
            labels = {"new": tr("n new"), "rename": tr("r rename"), "delete": tr("d delete"), "search": tr("/ search")}
            new, rename, delete, search = (
                Content(label).stylize(Style(underline=True) + Style.from_meta({"verb": verb}))
                for verb, label in labels.items()
            )
            self.update(Content.assemble(new, " · ", rename, "\n", delete, " · ", search))

    async def on_click(self, event: events.Click) -> None:
        if verb := event.style.meta.get("verb"):
            await self._on_verb(verb)
