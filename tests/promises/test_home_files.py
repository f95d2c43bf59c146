"""The small files that a release wrote in its home are still found and read."""

from buddy.config.home import Home
from buddy.config.settings import load_settings
from buddy.config.workspace_config import Composition
from buddy.launcher import folders
from buddy.safety.trust import locate
from buddy.tools import mail
from buddy.tools.memory.notebook import Note, Notebook
from tests.promises.stored_data import HERE

HOME = Home.at(HERE / "home-1")


def test_the_recent_folders_are_still_offered():
    assert folders.recent(HOME) == [r"D:\资料\月报", r"C:\Users\li\Documents"]


def test_a_saved_mail_account_is_still_valid(tmp_path):
    account = mail.Config(**load_settings(locate(tmp_path, HOME, Composition()))["mail"].options)
    assert (account.address, account.imap) == ("li@example.com", "imaps://imap.example.com")


def test_a_person_in_a_chat_app_still_has_their_own_home(tmp_path):
    theirs = locate(tmp_path, HOME, Composition(guest="feishu:ou_123")).home
    assert Notebook(theirs.config / "memory.md", tmp_path).notes() == [Note("叫我小李")]
