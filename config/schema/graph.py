"""The settings of a flow and its nodes, and the config file as a whole."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from .approvals import ApprovalSettings
from .fields import Count, Delay, Duration, Many, Section, Share, Text, wrong_key
from .settings import ModelSettings, Settings

NODE_KINDS = ("handler", "say", "ask", "wait", "approval", "agent", "router", "planner", "judge", "batch", "flow")


class StateKey(Section):
    type: Text = Field(
        default="any", description="The value's type, such as `string`, `number`, `object` or `Array<Document>`."
    )
    description: str = Field(default="", description="What the key holds.")
    merge: Literal["append", "sum", "update", "min", "max"] | None = Field(
        default=None, description="How the writes of parallel branches combine."
    )
    required: bool = Field(default=False, description="The key must be set when the flow ends.")

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        type_name, _, description = text.partition(" - ")
        return {"type": type_name.strip(), "description": description.strip()}


class AgentSettings(Section):
    type: Literal["conversational", "zero_shot_react", "few_shot_react"] = Field(
        default="conversational",
        description="The kind of agent. The react types work through tools, and by default see no history.",
    )
    examples: list[dict[str, str] | str] = Field(default=[], description="Worked examples, as text or mappings.")
    check: bool = Field(
        default=True,
        description="Hold back an answer with a figure, link, code or claim of an action that is unfounded.",
    )
    judge: bool = Field(default=False, description="Also have the model check each answer against its sources.")
    instructions: str = Field(default="", description="The instructions that begin the model's system prompt.")
    system_prompt: bool = Field(
        default=True, description="With `false`, sayso adds no date and no rules of conduct to `instructions`."
    )
    output_type: Text | None = Field(
        default=None, description="A pydantic model or other type, as `module::name`. The answer is then data."
    )
    llm: ModelSettings | None = Field(default=None, description="A model for this agent, in place of the bot's.")
    tools: Many[Text] = Field(default=[], description="Functions, or `calculator` and `web_search`.")
    disabled_tools: Many[Literal["search_documents", "talk_to_person", "remember", "search_history"]] = Field(
        default=[], description="Built-in tools that this agent does not get."
    )
    memory_steps: int | None = Field(
        default=None, ge=0, description="How many earlier turns this agent sees, in place of `memory.window`."
    )
    actions: Many[Text] = Field(
        default=[], description="The actions by which it may hand the work off to another node."
    )

    @model_validator(mode="after")
    def _few_shots_need_examples(self) -> Self:
        if self.type == "few_shot_react" and not self.examples:
            raise wrong_key("type", "this type needs examples, such as [{input: What is 2+2?, output: 4}]")
        return self


class PlannerSettings(Section):
    goal: Text = Field(default="Answer the message.", description="What the model plans for.")
    max_steps: Count = Field(
        default=5,
        description=(
            "How many nodes the planner may pick. "
            "Then it leaves by `exhausted`, or goes to END if no edge has that action."
        ),
    )

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        return {"goal": text}


class AskSettings(Section):
    text: Text = Field(description="The question, with `{key}` from the state.")
    into: Text = Field(default="answer", description="The state key for the answer.")
    choices: list[Text] = Field(
        default=[], max_length=25, description="The answers to offer as buttons. Without them, any text is an answer."
    )
    timeout: Duration = Field(
        default=3600, description="With no answer for this long, the node leaves by the action `timeout`."
    )

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        return {"text": text}


class WaitSettings(Section):
    duration: Duration | None = Field(default=None, description="How long the run waits. `wait: 2d` is short for this.")
    until: Text | None = Field(
        default=None, description="A time with its zone, such as `2027-03-01T09:00Z`, or `{key}` from the state."
    )

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        return {"duration": text}

    @model_validator(mode="before")
    @classmethod
    def _from_seconds(cls, data: Any) -> Any:
        return {"duration": data} if isinstance(data, int | float) else data

    @model_validator(mode="after")
    def _one_of_the_two(self) -> Self:
        if (self.duration is None) == (self.until is None):
            raise ValueError("give either a duration or until")
        return self


class ApprovalNodeSettings(ApprovalSettings):
    ask: Text = Field(description="The card's question. The state values in its `{key}` blanks are what is approved.")

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        return {"ask": text}


class RouterSettings(Section):
    routes: dict[str, Many[Text]] = Field(min_length=1, description="Example phrases for each action.")
    threshold: Share = Field(
        default=0.5,
        description="The similarity to a phrase that a message needs. A message that has it to none takes no route.",
    )


class NodeOptions(Section):
    timeout: Duration | None = Field(default=None, description="The longest time for one attempt.")
    retries: int = Field(default=0, ge=0, description="Further attempts after an error or a timeout.")
    backoff: Delay = Field(default=0.5, description="The wait before the first retry. It doubles each time.")
    max_visits: Count | None = Field(
        default=None,
        description="How often a run may visit the node. A further visit leaves by the action `exhausted`.",
    )
    join: Literal["all", "any"] | None = Field(
        default=None, description="Whether the node waits for every incoming edge, or runs at the first."
    )
    once: bool = Field(
        default=False, description="The node is never run again automatically after a crash or an error."
    )
    entry: bool = Field(default=False, description="Runs may be started at this node, so it needs no edge to it.")
    uses_rag: bool | None = Field(default=None, description="Whether the node gets the documents.")
    uses_mcp: bool | None = Field(default=None, description="Whether the node gets the tools of `mcp`.")
    mcp_tools: Many[Text] | None = Field(default=None, description="The node gets only these tools of `mcp`.")
    description: str = Field(default="", description="What the node does, for a planner to read.")
    params: dict[str, Any] = Field(
        default={}, description="Values that the node reads as `ctx.params`. A `Step`'s `prep` is given them too."
    )


class NodeBody(NodeOptions):
    name: Text | None = Field(default=None, description="The node's name, which must be unique in its flow.")
    tools: Many[Text] = Field(default=[], description="Tools for this node.")
    hooks: dict[str, Many[Text]] = Field(default={}, description="Hooks for this node.")
    handler: Text | None = Field(default=None, description="A function, `Step` or `Flow`, as `module::name`.")
    say: Text | None = Field(default=None, description="A message, with `{key}` from the state.")
    ask: AskSettings | None = None
    wait: WaitSettings | None = None
    approval: ApprovalNodeSettings | None = None
    agent: AgentSettings | None = Field(default=None, description="The keys of `agent`.")
    router: RouterSettings | None = None
    planner: PlannerSettings | None = None
    judge: "JudgeSettings | None" = None
    batch: "BatchSettings | None" = None
    flow: "GraphSettings | None" = Field(default=None, description="The keys of `graph`, or the path of a file.")

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        return {"handler": text}

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in NODE_KINDS if getattr(self, kind) is not None]
        if len(kinds) > 1:
            raise wrong_key(kinds[1], f"a node is one thing, and this is {kinds[0]} too. Make two nodes")
        if not kinds:
            raise ValueError(f"say what the node does, with one of: {', '.join(NODE_KINDS)}")
        return self


class NodeSettings(NodeBody):
    @model_validator(mode="after")
    def _has_name(self) -> Self:
        if self.name is None:
            raise ValueError("this node has no name. Add one, as in {name: greet, say: Hello}")
        return self


class BatchOptions(Section):
    over: Text = Field(description="The state key that holds the list.")
    into: Text = Field(default="results", description="The state key for the results, in input order.")
    concurrency: Count = Field(default=1, description="How many items run at once.")


class BatchSettings(BatchOptions):
    node: NodeBody = Field(description="A node's keys, a handler, or the name of a node of this graph.")


class JudgeOptions(Section):
    rubric: Text = Field(
        default="It answers the message correctly and completely.",
        description="What the model scores each candidate against.",
    )
    threshold: Share = Field(default=0.7, description="The lowest score that passes.")
    attempts: Count = Field(default=3, description="How often the node may run.")
    into: Text = Field(default="confidence", description="The state key for the best score.")


class JudgeSettings(JudgeOptions):
    node: NodeBody = Field(description="A node's keys, a handler, or the name of a node of this graph.")
    scorer: Text | None = Field(default=None, description="A function that scores, in place of the model.")


class EdgeSettings(Section):
    sources: Many[Text] = Field(
        alias="from", min_length=1, description="Where the edge starts: a node, `START`, or a list of them."
    )
    to: Many[Text] = Field(min_length=1, description="Where the edge leads: a node, `END`, or a list of them.")
    action: Many[Text] = Field(
        default=[], description="The edge is taken when its node leaves by this action, or by one in this list."
    )
    condition: Text | None = Field(
        default=None,
        description=(
            "An expression or a function of the state. The edge is taken only if it is true. "
            "With `else`, it is taken only if no other is."
        ),
    )


class GraphSettings(Section):
    file: Text | None = Field(default=None, description="A YAML file that holds these keys instead.")
    nodes: list[NodeSettings] = []
    edges: list[EdgeSettings] = []
    state_schema: dict[str, StateKey] = Field(default={}, description="Keys that this flow adds to `state_schema`.")
    tools: Many[Text] = Field(default=[], description="Tools for every node of this flow.")
    hooks: dict[str, Many[Text]] = Field(default={}, description="Hooks for every node of this flow.")

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        return {"file": text}

    @model_validator(mode="after")
    def _file_stands_alone(self) -> Self:
        if self.file and len(self.model_fields_set) > 1:
            raise wrong_key("file", "give a file or nodes and edges, not both")
        return self


class Config(Settings):
    agent: AgentSettings | None = Field(
        default=None, description="The agent that answers every message, in a bot that has no `graph`."
    )
    graph: GraphSettings | None = None
    deps: Text | None = Field(
        default=None, description="What makes [`ctx.deps`](tools.md#your-own-objects), as `module::name`."
    )
    platforms: Many[Text] = Field(
        default=[], description="[Platforms of your own](platforms.md), each as `module::name`."
    )
    state_schema: dict[str, StateKey] = Field(
        default={}, description='The keys of the state. Give each as a mapping, or as `"type - description"`.'
    )
    tools: Many[Text] = Field(default=[], description="Tools for every node.")
    hooks: dict[str, Many[Text]] = Field(
        default={},
        description="Hook functions, each under `turn`, `node`, `model`, `tool`, `retrieval` or a trigger's name.",
    )

    @model_validator(mode="after")
    def _agent_or_graph(self) -> Self:
        if self.agent and self.graph:
            raise wrong_key("agent", "a bot is an agent or a graph. Make the agent a node of the graph")
        return self
