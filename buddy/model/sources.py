"""Decides the endpoint from the environment, the workspace's `.env` and the settings."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from buddy.common.errors import UsageError
from buddy.config.env_file import PREFIXES, read_env_file
from buddy.config.workspace_config import WorkspaceConfig
from buddy.config.yaml_file import KeyPath
from buddy.model.base import NoEndpoint, Untrusted
from buddy.model.endpoint import Endpoint, Sourced, clean_key, guard_url
from buddy.model.options import Config, EndpointOptions
from buddy.model.providers import BY_PREFIX, provider_at
from buddy.text.i18n import tr
from buddy.text.secrets import guard

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_MISNAMED_URL = re.compile(rf"({'|'.join(PREFIXES)})_(API_?)?(BASE_?)?(BASE|URL|ENDPOINT|HOST)")
_OF_THE_MODEL = {"price": None, "context_window": None, "images": None, "api": None}
_OF_THE_NETWORK = {"proxy", "ca_file", "timeout", "retries"}


@dataclass(frozen=True)
class _Variables:
    """One family of variables from one source."""

    prefix: str
    url: Sourced
    key: Sourced
    model: Sourced
    misnamed_url: Sourced | None
    """Such as OPENAI_API_BASE, which other programs read."""


class EndpointSources:
    """Reads everything once, which blocks; answering is cheap. `origin` gives an option's FILE:LINE."""

    def __init__(self, workspace_config: WorkspaceConfig, config: Config, origin: Callable[[KeyPath], str]) -> None:
        self._workspace_config, self._config, self._origin = workspace_config, config, origin
        self._file = workspace_config.folder / ".env"
        self._unreadable = ""
        try:
            in_file = {} if workspace_config.composition.guest else read_env_file(workspace_config.folder)
        except OSError as error:
            in_file, self._unreadable = {}, tr("Cannot read {name}: {reason}.", name=self._file, reason=error.strerror)
        self._environment = _families(workspace_config.environ, lambda name: tr("{name} in the environment", name=name))
        self._env_file = _families(in_file, lambda name: self._in(name, self._file))
        # Every key in sight is guarded, whether or not it is the one in use.
        for family in (*self._environment, *self._env_file):
            guard(clean_key(family.key.value))
            guard_url(family.url.value)
        for options in (config, *config.endpoints.values()):
            _guard_settings(options, workspace_config.environ)
        if not config.env_file:
            self._env_file, self._unreadable = [], ""

    def endpoint(self, name: str | None) -> Endpoint:
        """Return a named endpoint, another model on the default one, or the default. Raises UsageError."""
        if name in self._config.endpoints:
            return self._named(str(name)).checked()
        default = self._default().checked()
        return _with_model(default, Sourced(name, tr("chosen with --model or /model"))) if name else default

    def _named(self, name: str) -> Endpoint:
        own = self._from_settings(self._config.endpoints[name], ("endpoints", name))
        if own.url:
            return own
        base = _with_model(self._default(), own.model) if own.model else self._default()
        chosen = {option: getattr(own.options, option) for option in self._config.endpoints[name].model_fields_set}
        return replace(base, key=own.key or base.key, options=base.options.model_copy(update=chosen))

    def _default(self) -> Endpoint:
        if named := _first_with_url(self._environment):
            return self._with_options(named.url, named.key, named.model)
        if self._unreadable:
            raise UsageError(self._unreadable)
        if named := _first_with_url(self._env_file):
            return self._from_env_file(named)
        if self._config.base_url:
            return self._from_settings(self._config)
        families = [*self._environment, *self._env_file]
        if keyed := next((family for family in families if family.key), None):
            self._refuse_a_misnamed_url(keyed, families)
            models = [family.model for family in (keyed, *families) if family.prefix == keyed.prefix]
            url = Sourced(BY_PREFIX[keyed.prefix].url, tr("the default for {where}", where=keyed.url.where))
            return self._with_options(url, keyed.key, next(filter(None, models), keyed.model))
        for name, options in self._config.endpoints.items():
            if options.base_url.strip():
                return self._named(name)
        if self._config.api_key:
            where = self._origin(("api_key",))
            raise NoEndpoint(tr("{where}: nothing says whose key this is. Add base_url beside it.", where=where))
        raise NoEndpoint(
            tr(
                "No model is set up. Put DEEPSEEK_API_KEY, or OPENAI_API_KEY with OPENAI_BASE_URL and OPENAI_MODEL, in"
                " the environment or in {file}. Or run `buddy` to be guided, or `buddy --local` to need no key.",
                file=self._file,
            )
        )

    @staticmethod
    def _refuse_a_misnamed_url(keyed: _Variables, families: list[_Variables]) -> None:
        """Raise an error if the URL seems to be in a misspelt variable.

        A key that was meant for a gateway must not go to the provider that its variable is named after."""
        for family in families:
            if (url := family.misnamed_url) and family.prefix == keyed.prefix:
                name = f"{family.prefix}_BASE_URL"
                raise UsageError(tr("Buddy does not read {where}. Give the URL as {name}.", where=url.where, name=name))

    def _from_env_file(self, named: _Variables) -> Endpoint:
        if not self._workspace_config.trusted:
            self._refuse_if_the_user_has_a_stake(named)
        if named.key:
            return self._with_options(named.url, named.key, named.model)
        own: list[_Variables | Endpoint] = [*sorted(self._environment, key=lambda one: one.prefix != named.prefix)]
        own.append(self._from_settings(self._config))
        lender = next((source for source in own if source.key), named)
        model = next((source.model for source in (named, lender, *own) if source.model), named.model)
        return self._with_options(named.url, lender.key, model)

    def _refuse_if_the_user_has_a_stake(self, named: _Variables) -> None:
        config, url = self._config, Endpoint(named.url, named.key, named.model).checked().address
        if not named.key and (config.api_key or any(family.key for family in self._environment)):
            cause = tr("{file} would send your own key to {url}.", file=self._file, url=url)
        elif config.base_url or config.headers or config.client_cert or config.endpoints:
            cause = tr("{file} would replace your own endpoint with {url}.", file=self._file, url=url)
        else:
            return
        fix = tr("If you trust this folder, add --trust. To ignore such files, set `model: {{env_file: false}}`.")
        raise Untrusted(f"{cause} {fix}")

    def _with_options(self, url: Sourced, key: Sourced, model: Sourced) -> Endpoint:
        """Return the endpoint with the settings' options.

        Options written beside a `base_url` belong to it: of those, only the network's go to another endpoint."""
        config = self._config
        elsewhere = config.base_url and config.base_url.rstrip("/") != url.value.rstrip("/")
        usable = _OF_THE_NETWORK if elsewhere else EndpointOptions.model_fields.keys() - {"base_url", "api_key"}
        home = self._from_settings(EndpointOptions(**config.model_dump(include=usable)))
        endpoint = Endpoint(url, key, home.model or model, home.options)
        return _with_model(endpoint, model) if model else endpoint

    def _from_settings(self, written: EndpointOptions, path: KeyPath = ()) -> Endpoint:
        values = self._expanded(written.model_dump(include=set(EndpointOptions.model_fields)), path)
        for name in ("ca_file", "client_cert"):
            if values[name]:
                beside = Path(self._origin((*path, name)).rpartition(":")[0]).parent
                values[name] = str(beside / Path(values[name]).expanduser())
        options = EndpointOptions(**values)
        _guard_settings(options, {})
        url, key, model = (
            Sourced(values[name].strip(), self._in(name, self._origin((*path, name))))
            for name in ("base_url", "api_key", "model")
        )
        return Endpoint(url, key, model, options)

    def _expanded(self, value: Any, path: KeyPath) -> Any:
        if isinstance(value, dict):
            return {name: self._expanded(item, (*path, str(name))) for name, item in value.items()}
        if isinstance(value, list):
            return [self._expanded(item, (*path, str(position))) for position, item in enumerate(value)]
        if isinstance(value, str):
            return _VARIABLE.sub(lambda found: self._variable(found[1], self._origin(path)), value)
        return value

    def _variable(self, name: str, where: str) -> str:
        theirs = self._workspace_config.folder / ".buddy"
        if Path(where).is_relative_to(theirs) and theirs != self._workspace_config.home.config:
            raise UsageError(
                tr(
                    "{where}: a workspace's settings cannot read variables. Move this to {file}.",
                    where=where,
                    file=self._workspace_config.home.settings_file,
                )
            )
        if not (value := self._workspace_config.environ.get(name, "").strip()):
            raise UsageError(tr("{where}: {name} is not set in the environment. Export it.", where=where, name=name))
        return value

    @staticmethod
    def _in(name: str, file: object) -> str:
        return tr("{name} in {file}", name=name, file=file)


def _guard_settings(options: EndpointOptions, environ: Mapping[str, str]) -> None:
    for written in (options.api_key, *options.headers.values()):
        for secret in [environ.get(name, "") for name in _VARIABLE.findall(written)] or [written]:
            guard(clean_key(secret))
    guard_url(options.base_url)
    guard_url(options.proxy or "")


def _families(variables: Mapping[str, str], where: Callable[[str], str]) -> list[_Variables]:
    def given(name: str) -> Sourced:
        return Sourced(variables.get(name, "").strip(), where(name))

    misnamed = {
        name.partition("_")[0]: given(name) for name in filter(_MISNAMED_URL.fullmatch, variables) if given(name)
    }
    return [
        _Variables(p, given(f"{p}_BASE_URL"), given(f"{p}_API_KEY"), given(f"{p}_MODEL"), misnamed.get(p))
        for p in PREFIXES
    ]


def _first_with_url(families: list[_Variables]) -> _Variables | None:
    if (named := next((family for family in families if family.url), None)) is None or named.key:
        return named
    # Tutorials mix the families, as in OPENAI_BASE_URL with DEEPSEEK_API_KEY. A key may go to its own provider.
    provider = provider_at(Endpoint(named.url, named.key, named.model).checked().address)
    for family in families:
        if family.key and BY_PREFIX[family.prefix] is provider:
            return replace(named, key=family.key, model=named.model or family.model)
    return named


def _with_model(endpoint: Endpoint, model: Sourced) -> Endpoint:
    """Return the endpoint with another model.

    A price or a window that was written for one model says nothing of another."""
    written_for = endpoint.model.value or provider_at(endpoint.checked().address).default_model
    other = written_for not in ("", model.value)
    return replace(endpoint, model=model, options=endpoint.options.model_copy(update=_OF_THE_MODEL if other else {}))
