from hypothesis import given
from hypothesis import strategies as st

from buddy.events.conversation import AssistantMessage, TextDelta
from buddy.frontends.streamed_text import StreamRedactor
from buddy.text.secrets import REDACTED, guard

KEY = "zq-streamed-0123456789"


@given(st.integers(1, 40))
def test_a_key_is_redacted_however_it_is_split_and_no_text_is_lost(size):
    guard(KEY)
    text, redactor = f"zq is {KEY}{KEY}, not zq-st", StreamRedactor()
    events = [TextDelta(text=text[start : start + size]) for start in range(0, len(text), size)]
    *pieces, _ = [shown for event in [*events, AssistantMessage(text="")] for shown in redactor.pass_on(event)]
    assert "".join(piece.text for piece in pieces) == text.replace(KEY, REDACTED)
