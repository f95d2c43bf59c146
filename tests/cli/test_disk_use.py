from buddy.cli.disk_use import disk_use


def test_each_store_is_counted_with_all_its_files(tmp_path):
    (tmp_path / "undo" / "deep").mkdir(parents=True)
    for name, size in {"buddy.db": 2000, "buddy.db-wal": 1000, "undo/deep/a": 5000, "notes": 10}.items():
        (tmp_path / name).write_bytes(bytes(size))
    assert disk_use(tmp_path) == f"8.0 KB in {tmp_path}: undo's copies 5.0 KB, sessions 3.0 KB, other 10 B"
