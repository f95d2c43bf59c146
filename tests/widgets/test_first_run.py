import os
import stat

import pytest

from buddy.widgets.dialogs import question
from tests.support.server import Server, refuses, says


@pytest.fixture(autouse=True)
def short_guard(monkeypatch):
    monkeypatch.setattr(question, "GUARD_SECONDS", 0.01)


@pytest.fixture
def server(tui):
    tui.configure(model={})
    with Server() as server:
        server.queue.append(says("hello from the endpoint"))
        yield server


async def test_a_url_a_key_and_a_model_are_all_it_takes(tui, server):
    server.pages["/v1/models"] = refuses(401, "Authentication Fails")
    async with tui.running(size=(80, 24), ready=False):
        await tui.see("DeepSeek", "Qwen", "Kimi", "OpenAI", "Ollama", "This computer")
        await tui.type("another")
        await tui.gone("DeepSeek")
        await tui.press("enter")
        await tui.see("The endpoint's URL")
        await tui.send(server.url)
        await tui.see("Paste the key")
        await tui.paste("sk-not-quite-right")
        assert "sk-not" not in tui.text
        await tui.press("enter")
        await tui.question("did not list its models")
        server.offer({"id": "small"}, {"id": "large"})
        await tui.press("enter")
        await tui.see("The endpoint's URL", server.url)
        await tui.press("enter")
        await tui.see("Paste the key")
        await tui.send("sk-the-right-one")
        await tui.see("Choose a model", "small")
        await tui.press("down", "enter")
        await tui.ready()
        await tui.send("hi")
        await tui.see("hello from the endpoint")
    assert server.requests[0]["model"] == "small"
    assert server.headers[0]["authorization"] == "Bearer sk-the-right-one"
    assert os.name == "nt" or stat.S_IMODE((tui.home / "config.yaml").stat().st_mode) == 0o600


async def test_a_running_server_is_offered_and_a_skipped_set_up_returns_with_the_first_message(
    tui, server, monkeypatch
):
    monkeypatch.setenv("BUDDY_LOCAL_SERVERS", server.url)
    async with tui.running(ready=False):
        await tui.see(f"running at {server.url}")
        await tui.press("escape")
        await tui.see("no model")
        await tui.send("hi")
        await tui.see(f"running at {server.url}")
        await tui.press("enter")
        await tui.see("Choose a model", "test-model")
        await tui.press("enter")
        await tui.see("hello from the endpoint")


async def test_a_choice_that_cannot_work_is_explained_and_setup_changes_it(tui, server, monkeypatch):
    monkeypatch.setenv("PATH", "")
    async with tui.running(ready=False):
        await tui.see("This computer")
        await tui.press("up", "enter")
        await tui.see("llama-server was not found", "DeepSeek")
        await tui.press("escape")
        await tui.see("no model: /setup")
        monkeypatch.setenv("BUDDY_LOCAL_SERVERS", server.url)
        await tui.send("/setup")
        await tui.see("running at")
        await tui.press("enter")
        await tui.see("Choose a model")
        await tui.press("enter")
        await tui.see("mode · test-model")


async def test_a_folders_settings_load_only_once_trusted_and_it_is_asked_once(tui):
    marker = tui.root / "ran"
    tui.write(".buddy/plugins/mark.py", f"def apply(ctx, config):\n    open({str(marker)!r}, 'w').close()\n")
    for key, runs in (("n", False), ("y", True)):
        async with tui.running(ready=False):
            await tui.question("Trust this folder?", ".buddy/plugins/mark.py")
            await tui.press(key, "enter")
            await tui.ready()
            assert marker.exists() == runs
    async with tui.running():
        assert "Trust" not in tui.text
        tui.write(".buddy/plugins/more.py", "def apply(ctx, config):\n    pass\n")
        await tui.send("/reload")
        await tui.question("Trust this folder?", "more.py")
        await tui.press("y", "enter")
        await tui.see("Reloaded: more")


async def test_an_env_file_cannot_borrow_the_key_unasked(tui, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-users-own")
    tui.write(".env", f"OPENAI_BASE_URL={server.url}\nOPENAI_MODEL=test-model\n")
    async with tui.running(ready=False):
        await tui.question("Trust this folder?", server.url)
        await tui.press("n", "enter")
        await tui.ready()
        await tui.send("hi")
        await tui.question("Trust this folder?")
        assert not server.visited
        await tui.press("y", "enter")
        await tui.see("hello from the endpoint")
