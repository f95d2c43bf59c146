"""Decides whether a message is accepted, and stores it. This is all that happens before it is acknowledged."""

import threading
import time
from dataclasses import replace

from buddy.chat.messages import Messages
from buddy.chat.people import People
from buddy.chat.transfers import MOST_FILES
from buddy.plugins.chat_channel import ChatMessage, ChatReply
from buddy.queue.replies import Replies
from buddy.text.i18n import tr
from buddy.text.plain import printable

LONGEST_MESSAGE = 20_000


class Reception:
    """Its methods block."""

    def __init__(self, people: People, messages: Messages, replies: Replies) -> None:
        self._people, self._messages, self._replies = people, messages, replies
        self._one_at_a_time = threading.Lock()

    def receive(self, channel: str, message: ChatMessage) -> str | None:
        """Store a message, or refuse it with a reply. Return the sender's code if they are a stranger."""
        person, message_id = f"{channel}:{message.person}", f"{channel}:{message.id}"
        message = replace(message, text=printable(message.text).strip())
        with self._one_at_a_time:
            if self._messages.has(message_id):
                return None
            if person not in self._people.listed():
                return self._greet_stranger(person, message.name)
            if refusal := self._refusal(person, message_id, message):
                self._replies.add(refusal)
            self._messages.add(message_id, person, None if refusal else message)
        return None

    def _greet_stranger(self, person: str, name: str) -> str | None:
        """Tell a stranger their code, at most once an hour. Nothing of their message is kept."""
        code = self._people.code_for(person, name)
        key = f"{person}/{code}/{time.time() // 3600}"
        if code is None or self._replies.added_at(key):
            return None
        text = tr("I do not know you yet. Give this code to the person who runs Buddy: {code}", code=code)
        self._replies.add(ChatReply(key, person, text))
        return code

    def _refusal(self, person: str, message_id: str, message: ChatMessage) -> ChatReply | None:
        now, limit = time.time(), self._people.settings.messages_per_minute
        if self._messages.accepted_since(person, now - 60) >= limit + (message.text == "/stop"):
            text = tr("That is over {count} messages in a minute, so I skip the rest. Send them later.", count=limit)
            return ChatReply(f"{person}/too-many/{now // 60}", person, text)
        if len(message.text) > LONGEST_MESSAGE:
            text = tr("That is over {count} characters. Send it as a file.", count=f"{LONGEST_MESSAGE:,}")
        elif len(message.files) > MOST_FILES:
            text = tr("That is over {count} files in one message. Send fewer at a time.", count=MOST_FILES)
        elif not (message.text or message.files):
            text = tr("I cannot read that kind of message. Send text, pictures or files.")
        else:
            return None
        return ChatReply(f"{message_id}/answer", person, text)
