"""The settings of a bot. The descriptions are the text of docs/config.md."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from .fields import Address, Channel, Count, Duration, Many, Person, Secret, Section, Share, Text, wrong_key

MEGABYTE = 1_000_000


class ModelSettings(Section):
    provider: Literal["openai", "anthropic", "openai_compatible"] = Field(description="Who serves the model.")
    model: Text = Field(description="The provider's name for the model.")
    api_key: Secret | None = Field(default=None, description="By default the provider's usual variable.")
    base_url: Address | None = Field(default=None, description="For `openai_compatible`, the address up to `/v1`.")
    temperature: float | None = Field(default=None, ge=0, le=2, description="Left out where the model refuses it.")
    max_tokens: Count | None = Field(default=None, description="The longest answer.")
    timeout: Duration = Field(default=60, description="For one request.")

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        provider, _, model = text.partition(":")
        return {"provider": provider, "model": model or None}

    @model_validator(mode="after")
    def _has_address(self) -> Self:
        if self.provider == "openai_compatible" and not self.base_url:
            raise wrong_key("provider", "this provider needs base_url: the address that ends in /v1")
        return self


class SlackSettings(Section):
    bot_token: Secret = Field(description="The Bot User OAuth Token, `xoxb-…`.")
    app_token: Secret = Field(description="An app-level token with `connections:write`, `xapp-…`.")
    base_url: Address = Field(default="https://slack.com/api/", description="For GovSlack, a proxy or tests.")


class DiscordSettings(Section):
    token: Secret = Field(description="The bot's token.")
    base_url: Address = Field(default="https://discord.com/api/v10", description="For a proxy or tests.")
    gateway_url: Address = Field(default="wss://gateway.discord.gg/", description="For a proxy or tests.")


class AdapterSettings(Section):
    slack: SlackSettings | None = None
    discord: DiscordSettings | None = None


class StaffSettings(Section):
    channel: Channel | None = Field(default=None, description="Where alerts go. Without it they are only logged.")


class ApprovalSettings(Section):
    approvers: Many[Person] = Field(default=[], description="Whose press counts. Never empty.")
    channel: Channel | None = Field(default=None, description="Where cards go. By default `staff.channel`.")
    timeout: Duration = Field(default=86400, description="After this a request expires.")
    self_approval: bool = Field(default=False, description="Lets approvers decide their own requests, for a trial.")

    @model_validator(mode="after")
    def _never_everyone(self) -> Self:
        if "approvers" in self.model_fields_set and not self.approvers:
            raise wrong_key("approvers", 'name at least one approver, as in ["slack:U0123ABC"]')
        return self

    def overridden_by(self, other: "ApprovalSettings") -> Self:
        keys = other.model_fields_set & ApprovalSettings.model_fields.keys()
        return self.model_copy(update={key: getattr(other, key) for key in keys})


class MemorySettings(Section):
    window: int = Field(default=10, ge=0, description="How many earlier turns a node sees.")


class VectorStoreSettings(Section):
    type: Literal["chroma"] = Field(default="chroma", description="The index that the bot searches.")


class RagSettings(Section):
    enabled: bool = Field(default=True, description="Turns retrieval off without removing the section.")
    documents: Many[Path] = Field(default=[], description="A folder of Markdown and text, or a list of folders.")
    top_k: int = Field(default=5, ge=1, le=100, description="How many passages a search returns.")
    chunk_size: int = Field(default=1000, ge=100, description="The longest passage, in characters.")
    min_similarity: Share = Field(default=0.5, description="A question that matches nothing this well is declined.")
    embedding_model: Literal["local"] = Field(default="local", description="all-MiniLM-L6-v2, on this machine.")
    vector_store: VectorStoreSettings = VectorStoreSettings()


class HttpSettings(Section):
    port: int = Field(ge=1, le=65535, description="Serves `/healthz` and `/readyz`.")
    host: Text = Field(default="127.0.0.1", description="The address to listen on.")


class HealthSettings(Section):
    max_memory_percent: float = Field(
        default=90, gt=0, le=100, description="Unhealthy when the bot holds more of the machine's memory."
    )


class Limits(Section):
    message_characters: Count = Field(default=40_000, description="The longest message that starts a turn.")
    document_bytes: Count = Field(default=50 * MEGABYTE, description="The largest document.")
    state_bytes: Count = Field(default=MEGABYTE, description="The largest state, as JSON.")
    nodes_per_run: Count = Field(default=200, description="Each item of a batch has its own count.")
    tool_rounds: Count = Field(default=10, description="Rounds of tool calls in one answer of an agent.")
    model_turns_per_minute: Count = Field(default=60, description="Turns that call a model, for each person.")
    concurrent_turns: Count = Field(default=100, description="Further conversations wait in the database.")


class Settings(Section):
    """What `Bot(...)` takes as keywords and config.yaml as keys."""

    name: Text = Field(description="The bot's name.")
    description: str = Field(default="", description="What it is for.")
    data_dir: Path = Field(default=Path("data"), description="Holds the SQLite file and the Chroma folder.")
    llm: ModelSettings | None = Field(default=None, description="Without it, an agent quotes the documents.")
    adapters: AdapterSettings = AdapterSettings()
    admins: Many[Person] = Field(default=[], description="Who may use `/sayso health`.")
    staff: StaffSettings = StaffSettings()
    approvals: ApprovalSettings = ApprovalSettings()
    memory: MemorySettings = MemorySettings()
    rag: RagSettings = RagSettings()
    http: HttpSettings | None = Field(default=None, description="Off unless set.")
    health: HealthSettings = HealthSettings()
    limits: Limits = Limits()
