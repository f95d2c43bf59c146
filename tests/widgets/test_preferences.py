import os
import re
from pathlib import Path

import pytest
import yaml
from textual.color import Color

from buddy.common.errors import UsageError
from buddy.config.home import Home
from buddy.text.i18n import language
from buddy.widgets.keymap import ACTIONS, Keymap
from buddy.widgets.theming import built_in_theme, load_theme
from tests.support.rig import say


async def test_a_theme_is_previewed_chosen_and_remembered(tui):
    settings = tui.write(tui.home / "config.yaml", "# mine\nmodel: {plugin: scripted}\nui:\n  bell: false\n")
    async with tui.running():
        await tui.send("/theme")
        await tui.see("high-contrast")
        await tui.type("light")
        await tui.until(lambda: not tui.app.current_theme.dark)
        await tui.press("escape")
        await tui.until(lambda: tui.app.current_theme.dark)
        await tui.send("/theme light")
        await tui.until(lambda: "light" in settings.read_text())
    assert "# mine" in settings.read_text()
    assert yaml.safe_load(settings.read_text())["ui"] == {"bell": False, "theme": "light"}
    async with tui.running():
        assert not tui.app.current_theme.dark


async def test_the_users_own_theme_applies_and_follows_a_reload(tui):
    theme = tui.write(tui.home / "themes/mine.yaml", 'background: "#102030"')
    tui.configure(ui={"theme": "mine"})
    async with tui.running():
        await tui.until(lambda: tui.app.main.styles.background.hex == "#102030")
        theme.write_text('background: "#000080"')
        await tui.send("/reload")
        await tui.until(lambda: tui.app.main.styles.background.hex == "#000080")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("dark: true\nprimary: #ff0000", "mine.yaml:2: give a colour"), ("primery: red", "Did you mean primary")],
)
def test_a_wrong_theme_file_names_its_line(tui, text, complaint):
    tui.write(tui.home / "themes/mine.yaml", text)
    with pytest.raises(UsageError, match=complaint):
        load_theme("mine", Home.at(tui.home))


@pytest.mark.parametrize(("name", "least"), [("dark", 4.5), ("light", 4.5), ("high-contrast", 7)])
def test_text_is_readable_in_every_theme(name, least):
    def luminance(colour):
        parts = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).normalized)
        return 0.05 + sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), parts, strict=True))

    theme = built_in_theme(name)
    roles = ("foreground", "primary", "secondary", "accent", "success", "warning", "error")
    for text in (theme.variables["text-muted"], *(getattr(theme, role) for role in roles)):
        for ground in (theme.background, theme.surface):
            darker, lighter = sorted([luminance(text), luminance(ground)])
            assert lighter / darker >= least, (text, ground)


async def test_the_language_changes_at_once_and_is_remembered(tui):
    async with tui.running():
        await tui.send("/language zh")
        await tui.until(lambda: "zh" in (tui.home / "config.yaml").read_text())
        await tui.until(lambda: "Cache hits" not in tui.text and re.search("[\u4e00-\u9fff]", tui.text))
    async with tui.running():
        assert language() == "zh"


async def test_keys_can_be_remapped(tui):
    tui.configure(ui={"keys": {"send": "Ctrl+S", "newline": "enter", "help": "f9"}})
    async with tui.running():
        tui.model.queue.append(say("ok"))
        await tui.see("F9 help")
        await tui.press("a", "enter", "b", "ctrl+s")
        await tui.until(lambda: tui.model.requests)
        assert "a\nb" in tui.sent()


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [({"sned": "f5"}, "Did you mean send"), ({"send": "x"}, "x is not a key"), ({"send": "ctlr+x"}, "is not a key")],
)
async def test_a_wrong_key_is_refused_with_its_line(tui, keys, complaint):
    tui.configure(ui={"keys": keys})
    with pytest.raises(UsageError, match=rf"config.yaml:\d+.*{complaint}"):
        async with tui.running(ready=False):
            await tui.app.workers.wait_for_complete()


def test_the_manual_lists_every_action_with_its_keys():
    manual = (Path(__file__).parents[2] / "docs/keys.md").read_text(encoding="utf-8")
    for name in ACTIONS:
        assert f"| {', '.join(Keymap().labels(name))} | `{name}` |" in manual


async def test_the_palette_runs_a_command_or_starts_one_that_needs_words(tui):
    async with tui.running():
        await tui.press("ctrl+p")
        await tui.see("Type to search")
        await tui.send("rename")
        await tui.until(lambda: tui.draft == "/rename ")
        await tui.press("ctrl+p")
        await tui.see("Type to search")
        await tui.send("help")
        await tui.see("Suspend to the shell")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in clipboard is a shell script")
async def test_copy_claims_success_only_when_it_knows(tui, monkeypatch):
    copied = tui.root / "copied"
    for name in ("xclip", "pbcopy"):
        tui.write(tui.root / "bin" / name, f"#!/bin/sh\n/bin/cat > {copied}").chmod(0o755)
    async with tui.running():
        await tui.ask("go", say("Try:\n\n```sh\nls -l\n```"))
        monkeypatch.setenv("PATH", "")
        await tui.send("/copy")
        await tui.see("Asked the terminal to copy")
        assert tui.app.clipboard.startswith("Try:")
        monkeypatch.setenv("PATH", str(tui.root / "bin"))
        monkeypatch.setenv("DISPLAY", ":0")
        await tui.send("/copy code")
        await tui.see("Copied 5 characters")
        assert copied.read_text() == "ls -l"


async def test_trusting_another_folder_leaves_a_theme_that_was_just_chosen(tui):
    other = tui.write(tui.root / "other/.buddy/plugins/mine.py", "def apply(ctx, config):\n    pass\n").parents[2]
    async with tui.running("--cwd", str(other), "--trust"):
        await tui.ask("go", say("said elsewhere"))
    elsewhere = tui.session.id
    async with tui.running():
        await tui.send("/theme light")
        await tui.until(lambda: not tui.app.current_theme.dark)
        await tui.send(f"/resume {elsewhere}")
        await tui.question("Trust this folder?")
        await tui.press("y", "enter")
        await tui.see("said elsewhere")
        assert not tui.app.current_theme.dark


async def test_searching_commands_puts_first_the_one_whose_description_starts_with_the_word(tui):
    tui.configure(ui={"language": "zh"})
    async with tui.running():
        await tui.press(tui.app.main.keymap.keys("palette")[0])
        await tui.see("/help")
        await tui.type("撤销")
        await tui.gone("/help")
        assert tui.text.index("/undo") < tui.text.index("/redo")
