"""Language models, behind one interface.

model.py               the Model interface, with ModelRequest and Answer
calls.py               `ctx.model`. Each call is a saved step.
stream.py              a streamed answer, as a handler reads it
factory.py             makes a Model from the `llm` settings
fallback.py            a chain of models that is itself a model
provider.py            a model that is served over HTTP
refusals.py            learns that a model takes no images or no tools
pydantic_ai_bridge.py  the only file that uses pydantic-ai
truncation.py          fits a prompt into its budget of tokens
"""
