import pytest


@pytest.fixture
def no_libreoffice(monkeypatch):
    monkeypatch.setenv("PATH", "")
