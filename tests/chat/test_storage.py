"""Reception, the list of people and the stored replies, with no worker."""

import contextlib
import gzip
from pathlib import Path

import pytest

from buddy.chat import questions
from buddy.chat.messages import Messages
from buddy.chat.people import People, Person
from buddy.chat.reception import Reception
from buddy.chat.settings import Config
from buddy.common.errors import UsageError
from buddy.config.home import Home
from buddy.plugins.chat_channel import ChatButton, ChatFile, ChatMessage, ChatReply
from buddy.queue.location import Location
from buddy.queue.queue import Queue

LI = "feishu:ou_li"


class Desk:
    def __init__(self, root, url=""):
        self.root, self.queue = root, Queue(Location(root / "home" / "queue.db", url))
        listed = {"ou_li": {"folder": str(root / "people" / "li")}}
        settings = Config(people=listed, folders=str(root / "people"), messages_per_minute=3)
        self.people, self.messages = People(self.queue.database, Home.at(root / "home"), settings), Messages(self.queue)
        self.reception = Reception(self.people, self.messages, self.queue.replies)

    def receive(self, number, text="hi", person="ou_li", **more):
        return self.reception.receive("feishu", ChatMessage(str(number), person, text, **more))

    def sent(self, person=LI):
        replies = []
        while reply := self.queue.replies.next_for(person):
            self.queue.replies.record_sent(reply.id)
            replies.append(reply)
        return replies


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path.resolve())
    yield desk
    desk.queue.close()


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_limits_refuse_once_and_a_repeat_counts_for_nothing(tmp_path, request, store, monkeypatch):
    desk = Desk(tmp_path, request.getfixturevalue("postgres") if store == "postgres" else "")
    monkeypatch.setattr("time.time", lambda: 1_800_000_000.0)
    with contextlib.closing(desk.queue):
        desk.receive("long", "长" * 20_001)
        desk.receive("many", files=[ChatFile("a", "b")] * 11)
        for number in (1, 1, 2, 3, 4, 5):
            desk.receive(number, str(number))
        desk.receive(6, "/stop")
        assert [message.text for message in desk.messages.unfinished(LI)] == ["1", "2", "3", "/stop"]
        assert desk.messages.people_waiting() == {LI: (8, None, None)}
        assert [reply.text.split()[3] for reply in desk.sent()] == ["20,000", "10", "3"]
        assert desk.people.add(desk.receive(7, person="ou_new")).key == "feishu:ou_new"


def test_a_stranger_is_added_by_their_code_and_can_be_removed(desk):
    code = desk.receive(1, person="ou_new", name="../li")
    assert desk.receive(2, person="ou_new") is None and len(desk.sent("feishu:ou_new")) == 1
    with pytest.raises(UsageError, match="Nobody has the code"):
        desk.people.add("WRONG1")
    assert desk.people.add(code).folder == str(desk.root / "people" / "li (2)")
    with pytest.raises(UsageError, match="Remove them there"):
        desk.people.remove("ou_li")
    desk.people.remove("ou_new")
    assert list(desk.people.listed()) == [LI] and (desk.root / "people" / "li (2)").is_dir()


@pytest.mark.parametrize(
    "folder", ["people", "people/LI/inner", "home", "home/guests", Path.home(), Path(__file__).parents[2]]
)
def test_a_folder_that_would_show_what_is_not_theirs_is_refused(desk, folder):
    with pytest.raises(UsageError, match="overlaps"):
        desk.people.prepare_folder(Person("feishu:ou_new", folder=str(desk.root / folder)))


def test_a_long_reply_is_split_with_its_buttons_last_and_stored_once(desk):
    text, buttons = "一行字\n" * 1000 + "x" * 4000, [ChatButton("Allow", "1")]
    for _ in range(2):
        desk.queue.replies.add(ChatReply("one", LI, text, buttons=buttons))
    pieces = desk.sent()
    assert "".join(piece.text for piece in pieces) == text and max(len(piece.text) for piece in pieces) <= 3000
    assert [piece.buttons for piece in pieces] == [[], [], buttons]


def test_a_reply_that_keeps_failing_stops_holding_back_the_next(desk):
    replies = desk.queue.replies
    for name in ("first", "second"):
        replies.add(ChatReply(name, LI, name))
    first = replies.next_for(LI)
    for expected in ([], [], ["second"]):
        replies.record_failure(first.id, "refused")
        assert [reply.text for reply in desk.sent()] == expected
    assert [error for _, error in desk.queue.overview().undelivered] == ["refused"]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("允许１２３４", ("allow", "1234", "")),
        ("Reject 1234, too risky", ("reject", "1234", "too risky")),
        ("同意。", ("allow", "", "")),
        ("allow me to explain", None),
        ("allow 12345", None),
    ],
)
def test_a_typed_verdict_is_told_from_a_request(text, verdict):
    assert questions.typed_verdict(text) == verdict


def test_a_stored_chat_still_opens(tmp_path):
    (tmp_path / "home").mkdir()
    sample = Path(__file__).parents[1] / "queue" / "format-2.db.gz"
    (tmp_path / "home" / "queue.db").write_bytes(gzip.decompress(sample.read_bytes()))
    with contextlib.closing((desk := Desk(tmp_path)).queue):
        assert [(one.text, one.files) for one in desk.messages.unfinished(LI)] == [("看看", [ChatFile("a.csv", "key")])]
        assert [(one.text, one.buttons) for one in desk.sent()] == [("可以吗", [ChatButton("允许", "1 allow")])]
