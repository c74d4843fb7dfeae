"""The settings of a bot. The descriptions are the text of docs/config.md."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, TypeAdapter, create_model, model_validator

from ..addresses import channel_of
from ..errors import suggest
from ..languages import LANGUAGES
from ..platforms import all_platforms
from ..textfiles import MEGABYTE
from ..wording import DEFAULTS, OwnSentences, Wording, blanks_in
from .approvals import ApprovalSettings
from .fields import (
    Address,
    Channel,
    Count,
    DatabaseUrl,
    Delay,
    Duration,
    Many,
    Person,
    Secret,
    Section,
    Text,
    wrong_key,
)
from .mcp import McpSettings, NamedValues
from .observability import HealthSettings, MiddlewareSettings, ObservabilitySettings
from .providers import AZURE_API_VERSION, PROVIDERS, ProviderName
from .rag import RagSettings
from .staff import AccessSettings, Account, ChannelSettings, StaffSettings, WebhookSettings

LONGEST_LABEL = 60
PROMPT_TOKENS = 16_000
OLLAMA_PROMPT_TOKENS = 3000  # its context is 4,096 tokens on most machines, and it cuts a longer prompt silently
_PROVIDERS_OF_KEYS = {
    "deployment": ("azure",),
    "api_version": ("azure",),
    "region": ("bedrock",),
    "api": ("openai", "azure", "openai_compatible"),
}


class ProviderSettings(Section):
    provider: ProviderName = Field(description="Who serves the model.")
    model: Text = Field(description="The provider's name for the model.")
    api_key: Secret | None = Field(
        default=None, description="The API key. By default it is read from the provider's usual environment variable."
    )
    base_url: Address | None = Field(
        default=None, description="The API's address. It is required for `openai_compatible` and `azure`."
    )
    deployment: Text | None = Field(
        default=None, description="The deployment, for `azure`. By default it is the model's name."
    )
    api_version: Text | None = Field(
        default=None, description=f"For Chat Completions on `azure`. By default {AZURE_API_VERSION}."
    )
    api: Literal["responses", "chat"] | None = Field(
        default=None, description="Which of OpenAI's two APIs to use, in place of [the usual one](models.md)."
    )
    region: Text | None = Field(default=None, description="For `bedrock`. By default it is `AWS_REGION`.")
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = Field(
        default=None, description="How long a reasoning model thinks. By default the provider decides."
    )
    headers: NamedValues = Field(default={}, description="HTTP headers that are sent with each request.")
    extra_body: dict[str, Any] = Field(default={}, description="Further fields for the body of each request.")
    model_settings: dict[str, Any] = Field(
        default={}, description="Any of pydantic-ai's model settings, such as `top_p` or `google_safety_settings`."
    )
    temperature: float | None = Field(
        default=None, ge=0, le=2, description="The sampling temperature. It is not sent to a model that refuses it."
    )
    max_tokens: Count | None = Field(default=None, description="The most tokens that an answer may have.")
    prompt_tokens: int | None = Field(
        default=None,
        ge=200,
        description=(
            f"The most tokens that a prompt may have, by an estimate. By default {PROMPT_TOKENS:,}, "
            f"and {OLLAMA_PROMPT_TOKENS:,} for `ollama`."
        ),
    )
    images: bool = Field(
        default=True, description="Show the model the images that customers attach. Secrets in them are not masked."
    )
    timeout: Duration = Field(
        default=60, description="The longest wait for one request, or for the next piece of a stream."
    )
    stream_timeout: Duration = Field(default=180, description="The longest time for a whole streamed answer.")

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        provider, colon, model = text.partition(":")
        if not colon and provider not in PROVIDERS:
            raise ValueError('name the provider before the model, as in "openai:gpt-6-luna"')
        return {"provider": provider, "model": model or None}

    @model_validator(mode="before")
    @classmethod
    def _deployment_names_the_model(cls, data: Any) -> Any:
        given = cast(dict[str, Any], data)
        if isinstance(data, dict):
            return {"model": given.get("deployment"), **given}
        return given

    @model_validator(mode="after")
    def _keys_fit_the_provider(self) -> Self:
        if not self.base_url and self.provider in ("azure", "openai_compatible"):
            address = "the resource's endpoint" if self.provider == "azure" else "the address that ends in /v1"
            raise wrong_key("provider", f"this provider needs base_url: {address}")
        for key, providers in _PROVIDERS_OF_KEYS.items():
            if getattr(self, key) and self.provider not in providers:
                raise wrong_key(key, f"this key is for {', '.join(providers)}. Remove it")
        if self.extra_body and self.provider in ("gemini", "mistral"):
            raise wrong_key("extra_body", f"the SDK of {self.provider} cannot send it. Use model_settings")
        return self

    @property
    def prompt_budget(self) -> int:
        """The most tokens that a prompt may have."""
        return self.prompt_tokens or (OLLAMA_PROMPT_TOKENS if self.provider == "ollama" else PROMPT_TOKENS)


class ModelSettings(ProviderSettings):
    stream: bool = Field(default=False, description="Show the answer in Slack and Discord as it is written.")
    fallbacks: list[ProviderSettings] = Field(
        default=[], description="Other models, which are tried in order when this one fails."
    )


def adapters_section() -> type[Section]:
    """Build the schema of `adapters`, which has a key for each platform that is registered now."""
    keys: dict[str, Any] = {platform.name: (platform.settings | None, None) for platform in all_platforms()}
    return create_model("AdapterSettings", __base__=Section, **keys)


def _adapters(given: Any) -> dict[str, BaseModel]:
    """Validate `adapters`, and return the settings of each adapter that is set up, by its platform's name."""
    if given == {}:
        return {}
    return {name: settings for name, settings in adapters_section().model_validate(given) if settings is not None}


class MemorySettings(Section):
    window: int = Field(default=10, ge=0, description="How many earlier turns a node sees.")
    recall: bool = Field(default=True, description="An agent with a model recalls a person's older turns.")
    facts: bool = Field(default=True, description="Lasting facts about a person are kept, and used.")
    fact_budget: int = Field(default=2000, ge=0, description="How many characters of facts a prompt holds.")
    summary: bool = Field(default=True, description="The model keeps a summary of what has left the window.")
    retention: Duration | None = Field(
        default=None, description="Data that is older than this is erased. By default nothing is erased."
    )
    mask: Many[re.Pattern[str]] = Field(default=[], description="Regular expressions for further text to mask.")


class IntentExamples(Section):
    person: Many[Text] = Field(default=[], description="Further ways to ask for a person.")
    upset: Many[Text] = Field(default=[], description="Further outbursts, which also get a person.")
    not_solved: Many[Text] = Field(default=[], description="Further ways to say that an answer did not help.")
    status: Many[Text] = Field(default=[], description="Further ways to ask how a request or a hand-over is going.")
    solved: Many[Text] = Field(default=[], description="Further ways to say that an answer helped.")
    thanks: Many[Text] = Field(default=[], description="Further ways to say thank you.")
    greeting: Many[Text] = Field(default=[], description="Further greetings.")
    yes: Many[Text] = Field(default=[], description="Further ways to accept the offer of a person.")


class HttpSettings(Section):
    port: int = Field(
        ge=1, le=65535, description="The port that serves the console, `/healthz`, `/readyz` and `/metrics`."
    )
    host: Text = Field(default="127.0.0.1", description="The address to listen on.")
    url: Address | None = Field(
        default=None, description="The address that browsers use, for login links. Set it if sayso is behind a proxy."
    )
    api_token: Secret | None = Field(
        default=None, description="The bearer token of [the API](outside.md#over-http), which is off without it."
    )

    @property
    def address(self) -> str:
        """The URL at which a browser reaches the console, with no slash at its end."""
        if self.host in ("0.0.0.0", "::"):
            host = "127.0.0.1"
        elif ":" in self.host:  # IPv6
            host = f"[{self.host}]"
        else:
            host = self.host
        return (self.url or f"http://{host}:{self.port}").rstrip("/")


class Limits(Section):
    message_characters: Count = Field(default=40_000, description="The longest message that starts a turn.")
    attachments: Count = Field(default=5, description="How many of a message's files are read.")
    attachment_bytes: Count = Field(default=10 * MEGABYTE, description="The largest attached file that is read.")
    attachment_characters: Count = Field(
        default=8000, description="How much text is kept of an attached file. A longer one loses its middle."
    )
    document_bytes: Count = Field(default=50 * MEGABYTE, description="The largest document.")
    site_pages: Count = Field(default=20_000, description="The most pages of one site. A larger site is not read.")
    document_seconds: Duration = Field(
        default=15,
        description=(
            "The processor time allowed for reading each megabyte of a document. A slower document is skipped."
        ),
    )
    document_memory_bytes: int = Field(
        default=2000 * MEGABYTE,
        ge=500 * MEGABYTE,
        description="The memory allowed for reading one document. It is enforced only on Linux.",
    )
    state_bytes: Count = Field(default=MEGABYTE, description="The largest state, as JSON.")
    nodes_per_run: Count = Field(
        default=200, description="The most nodes that one run may visit. Each item of a batch has its own count."
    )
    tool_rounds: Count = Field(
        default=30, description="Rounds of tool calls in one answer of an agent. It then answers without tools."
    )
    tool_calls: Count = Field(default=50, description="Tool calls in one turn. Each item of a batch has its own count.")
    node_seconds: Duration = Field(
        default=300, description="The `timeout` of a node that sets none, and of turn hooks and conditions."
    )
    wait_seconds: Duration = Field(default=90 * 86400, description="The longest that a run may wait for a time.")
    api_requests_per_minute: Count = Field(default=600, description="Requests to `/api/messages` and `/api/runs`.")
    open_requests: Count = Field(
        default=10, description="A person's requests that wait for approval, with those withdrawn in the last hour."
    )
    rule_approvals_per_day: Count = Field(
        default=3, description="A person's requests that a `quorum: 0` rule approves. Further ones go to the approvers."
    )
    open_handovers: Count = Field(
        default=3, description="A person's hand-overs that wait for staff, or that staff have taken."
    )
    staff_posts_per_minute: Count = Field(
        default=10, description="A person's messages forwarded to staff, and alerts about their turns."
    )
    forwarded_characters: Count = Field(default=3500, description="How much of one message is forwarded to staff.")
    erasures_per_day: Count = Field(default=5, description="A person's uses of `/sayso forget me`.")
    model_turns_per_minute: Count = Field(default=60, description="Turns that call a model, for each person.")
    daily_tokens: Count | None = Field(
        default=None,
        description=(
            "The most model tokens for each UTC day. When they are used up, agents offer the closest passage."
        ),
    )
    concurrent_turns: Count = Field(
        default=100,
        description=(
            "How many turns run at once, for each platform or each worker. Further conversations wait in the database."
        ),
    )


def _wording(given: Any) -> Wording:
    """Validate `wording`. A key is the name of a sentence, or the code of a language with sentences under it."""
    if isinstance(given, Wording):
        return given
    entries = TypeAdapter(dict[str, Any]).validate_python(given)
    translations = {key: value for key, value in entries.items() if re.fullmatch("[a-z]{2}", key)}
    general = {key: value for key, value in entries.items() if key not in translations}
    for key, value in general.items():
        if isinstance(value, dict) and key not in DEFAULTS:
            raise wrong_key(key, "name a language by its two lower-case letters, such as de or pt")
    for key in translations.keys() - LANGUAGES:
        raise wrong_key(key, f"sayso cannot recognise this language. It knows {', '.join(sorted(LANGUAGES))}")
    texts = ConfigDict(coerce_numbers_to_str=True)
    own = OwnSentences(
        TypeAdapter(dict[str, Text], config=texts).validate_python(general),
        TypeAdapter(dict[str, dict[str, Text]], config=texts).validate_python(translations),
    )
    for name, text in own.general.items():
        problem = _problem_of_sentence(name, text)
        if problem:
            raise wrong_key(name, problem)
    for language, sentences in own.by_language.items():
        for name, text in sentences.items():
            problem = _problem_of_sentence(name, text)
            if problem:
                raise wrong_key(language, f"{name}: {problem}")
    return own.wording("")


def _problem_of_sentence(name: str, text: str) -> str | None:
    if name not in DEFAULTS:
        return f"there is no such sentence. {suggest(name, DEFAULTS)}"
    if name.endswith("_label") and len(text) > LONGEST_LABEL:
        return f"a label can have {LONGEST_LABEL} characters. Shorten it"
    unknown = blanks_in(text) - blanks_in(DEFAULTS[name])
    if unknown:
        return f"this sentence has no {{{min(unknown)}}}. It is: {DEFAULTS[name]}"
    return None


_default_channel_settings = cache(ChannelSettings)


class Settings(Section):
    """What `Bot(...)` takes as keywords and config.yaml as keys."""

    name: Text = Field(description="The bot's name.")
    description: str = Field(default="", description="What the bot is for.")
    data_dir: Path = Field(
        default=Path("data"), description="The folder that holds the SQLite file and the Chroma data."
    )
    database: DatabaseUrl | None = Field(
        default=None, description="A PostgreSQL URL, for [several workers](workers.md). Without it, sayso uses SQLite."
    )
    llm: ModelSettings | None = Field(
        default=None, description="The language model. Without one, an agent offers the closest passage."
    )
    adapters: Annotated[dict[str, BaseModel], PlainValidator(_adapters)] = {}
    admins: Many[Person] = Field(default=[], description="Who may use every `/sayso` command.")
    catch_up: Delay = Field(
        default=86400,
        description="How far back the bot looks for messages that it missed while it was down. 0 turns this off.",
    )
    staff: StaffSettings = StaffSettings()
    channels: dict[Channel, ChannelSettings] = Field(
        default={}, description="Settings for single channels, each under its id."
    )
    webhooks: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], WebhookSettings] = Field(
        default={}, description="The [systems that are told](webhooks.md) of hand-overs, approvals and gaps, by name."
    )
    access: AccessSettings = AccessSettings()
    draft: bool = Field(default=False, description="Staff approve each answer before it is sent.")
    gather: Delay = Field(
        default=2,
        description="An agent joins waiting messages that were written this close together. 0 joins none.",
    )
    wording: Annotated[Wording, PlainValidator(_wording)] = Field(
        default=Wording(), description="Your own [sentences](wording.md), by name or by language and name."
    )
    intents: IntentExamples = IntentExamples()
    approvals: ApprovalSettings = ApprovalSettings()
    memory: MemorySettings = MemorySettings()
    rag: RagSettings = RagSettings()
    http: HttpSettings | None = Field(default=None, description="The web server, which is off unless this is set.")
    mcp: McpSettings = McpSettings()
    health: HealthSettings = HealthSettings()
    middleware: list[MiddlewareSettings] = []
    observability: ObservabilitySettings = ObservabilitySettings()
    limits: Limits = Limits()

    @model_validator(mode="after")
    def _drafts_have_readers(self) -> Self:
        has_drafts = self.draft or any(channel.draft for channel in self.channels.values())
        if has_drafts and not (self.staff.channel and self.staff.members):
            key = "draft" if self.draft else "channels"
            raise wrong_key(key, "drafts need staff.channel and staff.members")
        return self

    @model_validator(mode="after")
    def _accounts_agree(self) -> Self:
        for account in self._accounts:
            merged = self._merged(account.name)
            if account.owner not in (None, merged.owner) or account.notes not in ("", merged.notes):
                raise wrong_key("channels", f"{account.name} has two owners, or two notes. Give them in one channel")
            if account.owner and not self.staff.channel:
                raise wrong_key("channels", f"the owner of {account.name} needs staff.channel for the cards")
        return self

    @property
    def _accounts(self) -> list[Account]:
        return [channel.account for channel in self.channels.values() if channel.account]

    def _merged(self, name: str) -> Account:
        """Return an account with the owner and the notes that any of its channels gives."""
        same = [account for account in self._accounts if account.name == name]
        owner = next((account.owner for account in same if account.owner), None)
        notes = next((account.notes for account in same if account.notes), "")
        return same[0].model_copy(update={"owner": owner, "notes": notes})

    def account_of(self, place: str) -> Account | None:
        """Return the account that the place's channel belongs to, if any."""
        account = self.for_place(place).account
        return self._merged(account.name) if account else None

    @property
    def support_staff(self) -> list[str]:
        """The people and groups who answer customers. What they write in a customer's thread takes it over."""
        owners = [account.owner for account in self._accounts if account.owner]
        return [*self.staff.members, *self.staff.escalate_to, *owners]

    def enabled_middleware(self, name: str) -> MiddlewareSettings | None:
        """Return the settings of this middleware, or None if it is off. Of several enabled entries, the last counts."""
        return next((layer for layer in reversed(self.middleware) if layer.name == name and layer.enabled), None)

    def for_place(self, place: str) -> ChannelSettings:
        """Return the settings of the place's channel, or the defaults if `channels` does not list it."""
        return self.channels.get(channel_of(place)) or _default_channel_settings()
