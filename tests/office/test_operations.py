"""An operation's class makes its line in the model's guide, its error and its row in the manual."""

import pytest

from buddy import office
from buddy.office.errors import DocumentError
from scripts.operations import LINE, TITLES, generated, guides


def test_the_guides_and_the_manual_are_up_to_date():
    stale = [path.name for path, text in generated().items() if path.read_text("utf-8") != text]
    assert not stale, "run python -m scripts.operations"


@pytest.mark.parametrize("kind", TITLES)
def test_a_guide_has_every_operation_and_each_example_is_valid(kind):
    operations = office.operations(kind)
    described = {name for guide in guides(kind) for name in LINE.findall(guide.read_text("utf-8"))}
    assert described == {operation.op for operation in operations if operation.__doc__}
    examples = [{"op": operation.op, **operation.example} for operation in operations]
    assert [type(edit) for edit in operations.parse(examples)] == list(operations)
    assert {edit["op"] for edit in examples} == described


def test_an_error_shows_the_guides_line():
    with pytest.raises(
        DocumentError, match=r'Edit 1 \(rotate\): degrees: .* `\{"op": "rotate", "degrees": 90.*clockwise'
    ):
        office.files_read_by("pdf", [{"op": "rotate", "degrees": 45}])
