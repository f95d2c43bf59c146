"""The pytest plugin of `.ci/windows`. It skips what Wine cannot show, each test with its reason."""

import os
import sys
from pathlib import Path

import pytest

CANNOT_SHOW = {
    "Wine cannot make links": [
        "test_renames_links_and_overwrites_lose_nothing[mv src lib && ln -s lib src]",
        "test_renames_links_and_overwrites_lose_nothing[mkdir lib && mv src/* lib/ && rmdir src && ln -s lib src]",
    ],
    "LibreOffice is not installed under Wine": [
        "test_long_text_and_tables_run_on_and_stay_on_their_slides",
        "test_word_fits_a_picture_to_the_page_and_draws_a_chart",
    ],
    "the sandbox needs Linux": ["test_where_apparmor_stops_bubblewrap_the_way_to_allow_it_is_given"],
    "Windows has no such file names": [
        "test_a_listing_has_sizes_and_dates_and_survives_odd_names",
        "test_a_files_name_is_data_and_attaches_nothing",
    ],
    "Windows has no SIGTERM": ["test_sigterm_lets_the_step_end_and_leaves_the_rest_queued"],
    "Linux's bash cannot start Windows' buddy": ["test_a_batch_from_the_command_line_cannot_schedule_more"],
    "Windows' terminals do not write a dragged file so": [
        f"test_a_dragged_file_becomes_a_mention[{form}]" for form in ("'{}' ", "{escaped}", "{url}")
    ],
    "undo goes without inodes on Windows, so it knows no hard links": [
        "test_a_rewrite_of_the_same_size_and_date_is_seen_and_hard_links_stay",
        "test_redo_brings_a_hard_link_back_as_a_link",
    ],
}
REASONS = {name: reason for reason, names in CANNOT_SHOW.items() for name in names}


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := REASONS.get(item.name) or REASONS.get(item.originalname):
            item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture(autouse=True)
def no_links_or_pipes(monkeypatch, tmp_path):
    """Wine reports a link made, and makes none. This comes after `tmp_path`, which tries a link of its own."""
    monkeypatch.setattr(os, "symlink", lambda *_, **__: pytest.skip("Wine cannot make links"))
    monkeypatch.setattr(os, "mkfifo", lambda *_: pytest.skip("Windows has no pipes among its files"), raising=False)


@pytest.fixture(autouse=True)
def tests_use_utf_8(monkeypatch):
    """Buddy itself keeps the system's code page, so that a file which it opens with no encoding shows as a fault."""

    def with_defaults(method, **defaults):
        def call(path, *arguments, **options):
            in_test = sys._getframe(1).f_globals["__name__"].startswith("tests.")
            given = len(arguments) > (method.__name__ == "write_text")
            return method(path, *arguments, **(defaults | options if in_test and not given else options))

        return call

    monkeypatch.setattr(Path, "read_text", with_defaults(Path.read_text, encoding="utf-8"))
    monkeypatch.setattr(Path, "write_text", with_defaults(Path.write_text, encoding="utf-8", newline=""))
