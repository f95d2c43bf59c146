"""No system's service manager is run: a script stands in for systemctl, and the other two files are only parsed."""

import plistlib
from xml.etree import ElementTree

from buddy.config.home import Home
from buddy.queue.autostart import autostart, proxies_left_out

ARGUMENTS = ["worker", "--cwd", '/我的 100% $HOME & "co"']


def test_each_systems_file_keeps_an_odd_path_whole(tmp_path):
    unit, agent, task = (autostart(ARGUMENTS, Home.at(tmp_path), name).content for name in ("linux", "darwin", "win32"))
    assert r'"--cwd" "/我的 100%% $$HOME & \"co\""' in unit.decode()
    assert plistlib.loads(agent)["ProgramArguments"][-3:] == ARGUMENTS
    assert ElementTree.fromstring(task).find(".//{*}Arguments").text.endswith(r'"/我的 100% $HOME & \"co\""')


def test_install_writes_and_starts_a_unit_with_no_key_in_it(program):
    systemctl = program.write("bin/systemctl", '#!/bin/sh\necho "$@" >> "$HOME/calls"\n')
    systemctl.chmod(0o755)
    program.env |= {"PATH": str(systemctl.parent), "OPENAI_API_KEY": "sk-1234567890"}
    assert "OPENAI_API_KEY" in program.run("worker", "install", "--concurrency", "2").err
    unit = program.root / "user/.config/systemd/user/buddy-worker.service"
    assert '"worker" "--concurrency" "2"' in unit.read_text() and f"BUDDY_HOME={program.home}" in unit.read_text()
    assert "sk-" not in unit.read_text()
    program.run("worker", "install", "--concurrency", "3")
    assert "disable --now" in (program.root / "user/calls").read_text()
    assert program.run("worker", "uninstall").status == 0 and not unit.exists()
    calls = (program.root / "user/calls").read_text()
    assert "--user enable --now buddy-worker" in calls and "--user disable --now buddy-worker" in calls


def test_each_systems_worker_gets_the_home_and_any_proxy_without_a_password(tmp_path, monkeypatch):
    monkeypatch.setenv("BUDDY_HOME", "relative")
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:7890")
    monkeypatch.setenv("ALL_PROXY", "socks5://me:hush@127.0.0.1:1080")
    for system, encoding in {"linux": "utf-8", "darwin": "utf-8", "win32": "utf-16"}.items():
        text = autostart(ARGUMENTS, Home.at(tmp_path), system).content.decode(encoding)
        assert tmp_path.name in text and "127.0.0.1:7890" in text and "hush" not in text
    assert proxies_left_out() == ["ALL_PROXY"]
