"""The ready-made nodes. Each is built on the engine's `Node` and `ctx`.

basic.py             Say, Ask, Wait and Approval
agent.py             Agent, which answers from the conversation, the documents and its tools
agent_loop.py        one answer of an Agent: retrieval, and then the model's answer or a reply without one
model_rounds.py      the rounds of model calls and tool calls, and the check of the answer
tool_runner.py       carries out the tool calls that an Agent's model asks for
interim_text.py      the text that a model writes beside its tool calls
document_search.py   the built-in tool `search_documents`
long_term_memory.py  the asker's past, and the tools `remember` and `search_history`
talk_to_person.py    the built-in tool `talk_to_person`
without_model.py     offers the closest passage
prompts.py           what an Agent tells its model
router.py            Router, which picks an action by example phrases
planner.py           Planner, in which a model picks the next node
judge.py             Judge, which scores a node's output and has it try again
batch.py             Batch, which runs a node for each item of a list
step.py              Step, a node in three parts
"""
