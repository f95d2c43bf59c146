"""The calculation engine is compiled once."""

import pytest
import wasmtime

from buddy.office.xlsx import engine_cache


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A tiny module in the place of formulon's, and an empty cache."""
    (path := tmp_path / "tiny.wasm").write_bytes(wasmtime.wat2wasm('(module (func (export "run")))'))
    monkeypatch.setattr(engine_cache, "_WASM", str(path))
    monkeypatch.delenv("BUDDY_CACHE")
    return path


def exports():
    return [one.name for one in engine_cache.compiled_module(wasmtime.Engine(), engine_cache.cache_file()).exports]


def test_the_compiled_module_is_kept_and_replaces_a_damaged_or_older_one(source):
    (path := engine_cache.cache_file()).parent.mkdir(parents=True)
    path.write_bytes(b"damaged")
    (older := path.with_name("formulon-0.1-1.0-x86_64.cwasm")).write_bytes(b"older")
    assert exports() == ["run"] and not older.exists()
    source.unlink()
    assert exports() == ["run"]


def test_a_cache_that_cannot_be_written_does_no_harm(source, monkeypatch):
    monkeypatch.setenv("BUDDY_CACHE", str(source / "below a file"))
    assert exports() == ["run"]
