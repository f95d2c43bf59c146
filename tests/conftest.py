import contextlib
import gc
import os
import secrets

import pytest
from hypothesis import settings

from buddy.text.i18n import set_language
from tests.support.postgres import postgres_server
from tests.support.program import Program
from tests.support.rig import Rig

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")
gc.set_threshold(100_000)  # with every library loaded, collecting at the usual rate takes a third of a TUI test
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process that a test starts compiles Buddy again


def pytest_collection_finish():
    gc.freeze()


def pytest_xdist_auto_num_workers():
    """Tests often wait for servers and screens, and two spare workers keep the cores busy meanwhile."""
    return (os.cpu_count() or 1) + 2


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path, pytestconfig):
    """No test sees the developer's endpoint, proxy, language or home."""
    for name in list(os.environ):
        if name.upper().startswith(("OPENAI_", "DEEPSEEK_", "BUDDY_HOME", "LC_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BUDDY_HOME", str(tmp_path.resolve() / "home"))
    monkeypatch.setenv("BUDDY_CACHE", str(pytestconfig.rootpath / ".pytest_cache" / "buddy"))  # seconds to fill
    monkeypatch.setenv("LANG", "C.UTF-8")
    set_language("en")


@pytest.fixture
async def rig(tmp_path):
    """The real plugin tree in this process, with the scripted model."""
    async with contextlib.aclosing(Rig(tmp_path.resolve())) as rig:
        yield rig


@pytest.fixture
def program(tmp_path):
    """The installed `buddy` command."""
    with contextlib.closing(Program(tmp_path.resolve())) as program:
        yield program


@pytest.fixture(scope="session")
def postgres_url():
    with postgres_server() as url:
        yield url


@pytest.fixture
def postgres(postgres_url):
    """The URL of a new, empty database on a real server."""
    import psycopg

    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(f"{postgres_url}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres_url}/{name}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that a test needs, so there a skip means that an install is broken."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome = "failed"
    return report
