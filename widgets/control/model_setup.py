"""The dialogs of a first run and of /setup: trust the folder, choose a provider, paste a key, pick a model."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from textual.app import App
from textual.content import Content
from textual.widgets import Static

from buddy.common.errors import BuddyError
from buddy.config.home import Home
from buddy.model.setup import PRESETS, Preset, list_models, running_servers, save_endpoint, save_local
from buddy.text.i18n import tr
from buddy.text.plain import one_line, printable
from buddy.text.secrets import redact

from ..dialogs.picker import Picker, filtering
from ..dialogs.question import Answer, Question, confirmation
from ..dialogs.text_prompt import TextPrompt
from ..dialogs.waiting import while_waiting
from ..text_bar import muted
from ..welcome import short_path

Source = Preset | Literal["url", "local"]


class OnboardingDialogs:
    """The service's `OnboardingUi`."""

    def __init__(self, app: App[Any], home: Home) -> None:
        self._app, self._home = app, home

    async def confirm_trust(self, explanation: str) -> bool:
        question = confirmation(tr("Trust this folder?"), explanation, tr("Trust"), tr("Not now"), guarded=True)
        return bool(await question.ask(self._app))

    async def set_up_model(self, load_saved: Callable[[], Awaitable[str]]) -> bool:
        return await _set_up_model(self._app, self._home, load_saved)


async def _set_up_model(app: App[Any], home: Home, load_saved: Callable[[], Awaitable[str]]) -> bool:
    """Ask for a model, and tell whether one is now set up. Esc goes back a step, and from the first leaves."""
    problem = ""
    running = await while_waiting(app, tr("Looking for a model server on this computer…"), running_servers()) or []
    heading = tr("Welcome to Buddy. Where should its model run?")
    while source := await Picker(heading, filtering(_sources(running)), about=problem).ask(app):
        problem = ""
        try:
            if source == "local":
                name = None
                await asyncio.to_thread(save_local, home)
            elif not (name := await _connect(app, home, source if isinstance(source, Preset) else None)):
                continue
            model = await load_saved()  # says so if, for one, llama.cpp is not installed
        except BuddyError as error:
            problem = redact(str(error))
            continue
        if name and model != name:
            message = tr("Saved, but a flag, the environment or this folder chooses {model} first.", model=model)
            raise BuddyError(f"{message} {tr('`buddy doctor` shows where.')}")
        return True
    return False


def _sources(running: list[Preset]) -> list[tuple[Content, Source]]:
    found = {server.url for server in running}
    rows: list[tuple[str, str, Source]] = [
        *((server.name, tr("running at {url}", url=server.url), server) for server in running),
        *((preset.name, preset.url, preset) for preset in PRESETS if preset.url not in found),
        (tr("Another URL"), tr("any OpenAI-compatible endpoint"), "url"),
        (tr("This computer"), tr("download a model and run it with llama.cpp; no key"), "local"),
    ]
    return [(Content(name).truncate(16, pad=True) + muted(detail), source) for name, detail, source in rows]


async def _connect(app: App[Any], home: Home, preset: Preset | None) -> str | None:
    """Set up one endpoint, and return the name of the model that was saved, if any."""
    own_url = preset is None or preset.per_account
    url, key = preset.url if preset and not own_url else "", ""
    while True:
        if own_url:
            about = tr("It usually ends in /v1, as in {url}", url=preset.url if preset else "http://10.0.0.5:8000/v1")
            if not (url := await TextPrompt(tr("The endpoint's URL"), url, about=about, replace=True).ask(app) or ""):
                return None
        if preset is None or preset.needs_key:
            about = tr("It is saved in {file}, which only you can read.", file=short_path(home.settings_file))
            heading = tr("Paste your {name} key", name=preset.name) if preset else tr("Paste the key, if it needs one")
            typed = await TextPrompt(heading, key, about=about, secret=True).ask(app)
            if typed is None and not own_url:
                return None
            if typed is None or (preset and not typed):
                continue
            key = typed
        if preset and preset.per_account:  # its list has every model that could be deployed, and no deployment
            model = await TextPrompt(tr("The deployment's name"), replace=True).ask(app)
        else:
            model = await _choose_model(app, url, key)
        if model:
            await asyncio.to_thread(save_endpoint, home, url, key, model)
            return model
        if preset and not preset.needs_key:
            return None


async def _choose_model(app: App[Any], url: str, key: str) -> str | None:
    try:
        names = await while_waiting(app, tr("Asking {url} for its models…", url=url), list_models(url, key))
    except BuddyError as error:
        answers = [Answer("n", tr("Go back"), False), Answer("m", tr("Name a model anyway"), True)]
        body = [Static(printable(redact(str(error))), markup=False)]
        if await Question(tr("The endpoint did not list its models"), body, answers).ask(app):
            return await TextPrompt(tr("The model's name"), replace=True).ask(app)
        return None
    choices = [(Content(one_line(name)), name) for name in names or ()]
    return await Picker(tr("Choose a model"), filtering(choices)).ask(app) if choices else None
