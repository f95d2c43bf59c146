"""The servers of the common mail providers, and where each hands out the password that other programs use."""

from dataclasses import dataclass

from buddy.text.i18n import later


@dataclass(frozen=True)
class Provider:
    name: str
    domains: tuple[str, ...]
    """Of its addresses. One that hosts companies' own domains has none."""
    advice: str
    imap: str = ""
    """Empty for a provider that takes only OAuth."""
    smtp: str = ""


def _under(base: str, name: str, advice: str, *domains: str) -> Provider:
    return Provider(name, domains, advice, f"imaps://imap.{base}", f"smtps://smtp.{base}")


_QQ = later("In QQ Mail on the web, open Settings, then Account, turn on IMAP/SMTP, and copy the authorization code.")
_CODE = later("In the mailbox on the web, open Settings, turn on IMAP/SMTP, and copy the authorization code.")
_CLIENT = later(
    "In the mailbox's settings, turn on IMAP/SMTP and make a client password. Your administrator may have to allow it."
)
_GOOGLE = later("Turn on 2-Step Verification, then make an app password at myaccount.google.com/apppasswords.")
_APPLE = later("Make an app-specific password at account.apple.com, under Sign-In and Security.")
_APP = later("Make an app password in the account's security settings.")
_OAUTH = later(
    "Microsoft lets programs in only through OAuth, which Buddy does not have. "
    "Buddy can still save a draft as an .eml file, which Outlook opens."
)

PROVIDERS = (
    _under("qq.com", later("QQ Mail"), _QQ, "qq.com", "foxmail.com", "vip.qq.com"),
    *(
        _under(domain, domain, _CODE, domain)
        for domain in ("163.com", "126.com", "yeah.net", "sina.com", "sina.cn", "sohu.com", "139.com", "189.cn")
    ),
    _under("aliyun.com", "aliyun.com", _CLIENT, "aliyun.com"),
    _under("gmail.com", "Gmail", _GOOGLE, "gmail.com", "googlemail.com"),
    _under("mail.yahoo.com", "Yahoo", _APP, "yahoo.com", "ymail.com"),
    _under("fastmail.com", "Fastmail", _APP, "fastmail.com"),
    Provider("iCloud", ("icloud.com", "me.com"), _APPLE, "imaps://imap.mail.me.com", "smtp://smtp.mail.me.com"),
    Provider("Outlook.com", ("outlook.com", "hotmail.com", "live.com", "live.cn", "msn.com"), _OAUTH),
    _under("exmail.qq.com", later("Tencent Exmail (WeCom)"), _CLIENT),
    _under("qiye.163.com", later("NetEase business mail"), _CLIENT),
    _under("qiye.aliyun.com", later("Alibaba Mail (DingTalk)"), _CLIENT),
    _under("feishu.cn", later("Feishu Mail"), _CLIENT),
    _under("gmail.com", "Google Workspace", _GOOGLE),
    Provider("Microsoft 365", (), _OAUTH),
)


def provider_of(address: str) -> Provider | None:
    domain = address.rpartition("@")[2].lower()
    return next((provider for provider in PROVIDERS if domain in provider.domains), None)
