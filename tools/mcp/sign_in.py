"""`/mcp login` and `/mcp logout`."""

import asyncio
import importlib

from buddy.agent.session import Session
from buddy.common.desktop import open_in_browser
from buddy.common.errors import BuddyError, UsageError
from buddy.config.workspace_config import WorkspaceConfig
from buddy.events.sessions import Notice
from buddy.text.i18n import tr
from buddy.text.plain import one_line
from buddy.text.secrets import redact

from .server import Server


async def change_sign_in(server: Server, session: Session, config: WorkspaceConfig, *, sign_in: bool) -> None:
    settings = server.settings.expanded(config.environ)
    if not settings.uses_oauth:
        raise UsageError(tr("Only a server with an https url and no Authorization header has a sign-in."))
    # Through the module that a starting server loads: two threads that enter the SDK by different ones can deadlock.
    await asyncio.to_thread(importlib.import_module, ".transports", __package__)
    from mcp.client.oauth import OAuthError, PreRegistrationRequiredError

    from .oauth import auth_for

    async def open_url(url: str) -> None:
        session.emit(Notice(text=tr("Sign in with your browser. If it does not open, go to {url}", url=url)))
        await open_in_browser(url)

    auth = auth_for(settings, config.home, open_url)
    try:
        await (auth.authorize() if sign_in else auth.delete_tokens())
    except PreRegistrationRequiredError as error:
        raise BuddyError(
            tr(
                "{name} wants a registered client. Register one at {issuer} with the redirect address {redirect}. "
                "Then give the server's settings its client_id, any client_secret, and that issuer.",
                name=server.name,
                issuer=error.issuer,
                redirect=error.redirect_uri,
            )
        ) from None
    except OAuthError as error:
        reason = one_line(redact(str(error)), 300).rstrip(".")
        advice = tr("Try again, or put a token in the server's headers.")
        raise BuddyError(
            tr("Could not sign in to {name}: {reason}.", name=server.name, reason=reason) + f" {advice}"
        ) from None
    await server.reconnect()
