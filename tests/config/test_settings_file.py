"""Saving a setting leaves the user's other lines exactly as they were."""

import pytest

from buddy.common.errors import BuddyError
from buddy.config.settings_file import rewrite_row

OTHER_ROWS = "\n# Never push\npermissions:\n    deny:\n      - shell(git push *)\n"


@pytest.mark.parametrize(
    ("before", "options", "after"),
    [
        ("model:\n  model: m\n  api_key: old\n", {"api_key": None}, "model:\n  model: m\n"),
        ("model:\n  model: m\n", {"api_key": "k"}, 'model:\n  api_key: "k"\n  model: m\n'),
    ],
)
def test_other_rows_keep_their_comments_and_indentation(tmp_path, before, options, after):
    path = tmp_path / "config.yaml"
    path.write_text(before + OTHER_ROWS)
    rewrite_row(path, "model", None, options)
    assert path.read_text() == after + OTHER_ROWS


def test_a_file_of_comments_alone_keeps_them(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("# ui: {theme: dark}\n")
    rewrite_row(path, "ui", None, {"language": "zh"})
    assert path.read_text() == "# ui: {theme: dark}\nui:\n  language: zh\n"


def test_a_comment_is_never_rewritten_through_a_guess(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_bytes(comment := "# Le café\n".encode("cp1252"))
    with pytest.raises(BuddyError, match="without harm"):
        rewrite_row(path, "ui", None, {"language": "zh"})
    assert path.read_bytes() == comment
    path.write_bytes(comment := "# 公司的配置\r\n".encode("gbk"))
    rewrite_row(path, "ui", None, {"language": "zh"})
    assert path.read_bytes().startswith(comment + b"ui:")
