from scripts import reference


def test_the_reference_is_current():
    assert reference.REFERENCE.read_text(encoding="utf-8") == reference.reference(), "run: python -m scripts.reference"


def test_every_option_is_described():
    assert not [(row, path) for row, _, _, fields in reference.settings() for path, f in fields if not f.description]
