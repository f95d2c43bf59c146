"""/mail: asks for an address and a password, tests the login, and saves the account."""

import asyncio

from pydantic import ValidationError

from buddy.agent.command import Ui
from buddy.agent.session import Session
from buddy.common.errors import BuddyError, UsageError, require_extra
from buddy.config.settings_file import rewrite_row
from buddy.config.workspace_config import WORKSPACE_CONFIG
from buddy.events.sessions import Notice
from buddy.plugins.control import PLUGIN_CONTROL
from buddy.text.i18n import later, tr
from buddy.text.plain import one_line
from buddy.toolkit.tool import ToolError

from .account import ADDRESS, Account, Config
from .providers import PROVIDERS, Provider, provider_of

_ASK_THEM = later("Your provider or your IT department can tell you. It may be an app password, and not the usual one.")


async def set_up(session: Session, argument: str, ui: Ui) -> str | None:
    if argument == "off":
        await _save(session, dict.fromkeys(Config.model_fields))
        return tr("Buddy has forgotten your mail account.")
    if argument:
        raise UsageError(tr("Type /mail by itself, and Buddy will ask for the rest."))
    require_extra("imapclient", "mail")
    if not (address := await _ask_address(ui)) or not (provider := provider_of(address) or await _ask_provider(ui)):
        return None
    if not provider.imap:
        raise BuddyError(tr(provider.advice))
    file, problem = session.get(WORKSPACE_CONFIG).home.settings_file, ""
    about = f"{tr(provider.advice)}\n{tr('It is saved in {file}, which only you can read.', file=file)}"
    while password := await ui.ask(tr("The password for {address}", address=address), problem + about, secret=True):
        options = {"address": address, "password": password, "imap": provider.imap, "smtp": provider.smtp}
        session.emit(Notice(text=tr("Testing the login…")))
        if not (refusal := await _test(options)):
            await _save(session, {**options, "user": None})
            return tr("Mail is set up for {address}. Buddy asks you before it sends anything.", address=address)
        problem = f"{refusal}\n\n"
    return None


async def _ask_address(ui: Ui) -> str | None:
    problem = ""
    while (address := await ui.ask(tr("Your mail address"), problem)) and not ADDRESS.fullmatch(address):
        problem = tr("{text} is not a mail address.", text=one_line(address, 80))
    return address


async def _ask_provider(ui: Ui) -> Provider | None:
    hosts = [provider for provider in PROVIDERS if not provider.domains]
    names = [*(tr(provider.name) for provider in hosts), tr("Another provider")]
    if (chosen := await ui.choose(tr("Who provides this mailbox?"), names)) is None:
        return None
    if chosen < len(hosts):
        return hosts[chosen]
    imap = await _ask_server(ui, tr("The server for incoming mail (IMAP)"), "imap", plain_ports=("143",))
    smtp = imap and await _ask_server(ui, tr("The server for outgoing mail (SMTP)"), "smtp", plain_ports=("587", "25"))
    return Provider("", (), _ASK_THEM, imap, smtp) if imap and smtp else None


async def _ask_server(ui: Ui, title: str, protocol: str, plain_ports: tuple[str, ...]) -> str | None:
    """Return a server's URL. People know its name and perhaps its port, which tells whether TLS comes first."""
    about = tr("As in {name}, or with its port, {name}:{port}", name=f"{protocol}.example.com", port=plain_ports[0])
    problem = ""
    while typed := await ui.ask(title, problem + about):
        scheme = protocol if typed.rpartition(":")[2] in plain_ports else f"{protocol}s"
        url = typed if "://" in typed else f"{scheme}://{typed}"
        try:
            Config.model_validate({protocol: url})
        except ValidationError:
            problem = tr("{text} is not a server's name.", text=one_line(typed, 80)) + "\n"
        else:
            return url
    return None


async def _test(options: dict[str, str]) -> str:
    """Log in to both servers. Return why that failed, or nothing."""
    from buddy.common import smtp

    from .mailbox import Criteria, LoginRefused, in_mailbox

    account = Account(Config.model_validate(options), {})
    try:
        await in_mailbox(account, lambda mailbox: mailbox.search("INBOX", Criteria(unread=True), 0, 0))
        async with smtp.logged_in(account.smtp):
            return ""
    except (ToolError, smtp.SmtpError) as error:
        is_refused = isinstance(error, LoginRefused) or getattr(error, "fault", "") == "login"
        reason = one_line(account.hide_password(getattr(error, "reason", str(error))), 200)
        if is_refused:
            return tr("The server refused that password ({reason}).", reason=reason)
        return tr("Buddy could not use the server ({reason}). Check the network.", reason=reason)


async def _save(session: Session, options: dict[str, str | None]) -> None:
    await asyncio.to_thread(rewrite_row, session.get(WORKSPACE_CONFIG).home.settings_file, "mail", None, options)
    await session.get(PLUGIN_CONTROL).reload()
    session.changed()
