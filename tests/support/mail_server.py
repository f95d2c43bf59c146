"""A mail account on loopback: a real Dovecot, and a real SMTP server that delivers nothing."""

import contextlib
import email
import email.policy
import grp
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from imapclient import IMAPClient

ADDRESS, PASSWORD = "me@example.com", "qhzvbnwkxjdfcmpt"
DOVECOT = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")

_SETTINGS = """
base_dir = {root}/run
state_dir = {root}/run
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
ssl = no
auth_failure_delay = 0
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_fsync = never
mail_location = maildir:{root}/boxes/%n
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/boxes/%n
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
}}
namespace inbox {{
  inbox = yes
  mailbox 草稿 {{
    auto = create
    special_use = \\Drafts
  }}
  mailbox 寄出 {{
    auto = create
    special_use = \\Sent
  }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def dovecot():
    """Yield its port. Any name logs in with the password, to a mailbox of its own."""
    if not DOVECOT:
        pytest.skip("Dovecot is not installed")
    owner = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")  # it refuses to keep mail as root
    with tempfile.TemporaryDirectory(prefix="dovecot-", ignore_cleanup_errors=True) as folder:
        root, port = Path(folder), free_port()
        root.chmod(0o755)
        (root / "boxes").mkdir()
        shutil.chown(root / "boxes", owner.pw_uid)
        names = {"user": owner.pw_name, "group": grp.getgrgid(owner.pw_gid).gr_name, "password": PASSWORD}
        (root / "settings").write_text(_SETTINGS.format(root=root, port=port, **names), encoding="utf-8")
        with subprocess.Popen([DOVECOT, "-F", "-c", root / "settings"]) as process:
            try:
                while process.poll() is None and not _listens(port):
                    time.sleep(0.05)
                yield port
            finally:
                process.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def parsed(data):
    return email.message_from_bytes(data, policy=email.policy.default)


class MailAccount:
    def __init__(self, imap_port, user):
        self.sent, self.hangs_up, self._imap_port, self._user = [], False, imap_port, user
        self._smtp = Controller(self, "127.0.0.1", free_port(), authenticator=self._log_in, auth_require_tls=False)
        self._smtp.start()
        servers = {"imap": f"imap://127.0.0.1:{imap_port}", "smtp": f"smtp://127.0.0.1:{self._smtp.port}"}
        self.settings = {"address": f"{user}@example.com", "password": PASSWORD, **servers}

    def close(self):
        self._smtp.stop()

    def _log_in(self, server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("gone"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.sent.append((envelope.rcpt_tos, parsed(envelope.content)))
        if self.hangs_up:
            server.transport.abort()
        return "250 OK"

    def _imap(self):
        client = IMAPClient("127.0.0.1", self._imap_port, ssl=False)
        client.login(self.settings["address"], PASSWORD)
        return client

    def deliver(self, *messages, when=None):
        with self._imap() as client:
            for message in messages:
                client.append("INBOX", bytes(message), msg_time=when)

    def messages(self, folder):
        """Return each message in a folder, with its flags."""
        with self._imap() as client:
            client.select_folder(folder, readonly=True)
            fetched = client.fetch(client.search(), ["FLAGS", "BODY.PEEK[]"]).values()
        return [(parsed(one[b"BODY[]"]), set(one[b"FLAGS"]) - {rb"\Recent"}) for one in fetched]
