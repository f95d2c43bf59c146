import pytest

from buddy.text.i18n import speaking, tr
from buddy.text.retelling import retold


def reason():
    return tr("{path} is outside the workspace.", path="/a b/工资.xlsx") + " " + tr("This command deletes something.")


@pytest.mark.parametrize(("workers", "readers"), [("en", "zh"), ("zh", "en"), ("zh", "zh")])
def test_a_workers_sentences_come_in_the_readers_language(workers, readers):
    with speaking(workers):
        logged = reason()
    with speaking(readers):
        assert retold(logged) == reason() and retold("in the plugin's own words") == "in the plugin's own words"
