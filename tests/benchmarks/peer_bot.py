"""The bot that a user would write without sayso: slack-bolt, LangGraph with its SQLite saver, and Chroma.

It reads the same config.yaml and documents as sayso, in its working folder, and has the same embedder.
"""

import asyncio
import json
from pathlib import Path

import chromadb
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import MessagesState, StateGraph
from openai import AsyncOpenAI
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from sayso.memory.knowledge.embedder import LocalEmbedder

CHUNKS = 12  # which makes its prompt as long as sayso's
ROLES = {"human": "user", "ai": "assistant"}


class State(MessagesState):
    passages: list


async def indexed(embedder):
    client = chromadb.PersistentClient("chroma", chromadb.Settings(anonymized_telemetry=False))
    collection = client.get_or_create_collection("help", configuration={"hnsw": {"space": "cosine"}})
    if not collection.count():
        texts = [file.read_text() for file in sorted(Path("help").iterdir())]
        chunks = [text[at : at + 1000] for text in texts for at in range(0, len(text), 800)]
        collection.add(list(map(str, range(len(chunks)))), await embedder.embed(chunks), documents=chunks)
    return collection


async def main(config):
    slack, llm = config["adapters"]["slack"], config["llm"]
    embedder = LocalEmbedder()
    collection = await indexed(embedder)
    model = AsyncOpenAI(base_url=llm["base_url"], api_key=llm["api_key"])

    async def retrieve(state):
        vector = await embedder.embed([state["messages"][-1].content])
        found = await asyncio.to_thread(collection.query, vector, n_results=CHUNKS)
        return {"passages": found["documents"][0]}

    async def answer(state):
        prompt = {"role": "system", "content": "Answer from these passages.\n\n" + "\n\n".join(state["passages"])}
        window = [{"role": ROLES[each.type], "content": each.content} for each in state["messages"][-20:]]
        completion = await model.chat.completions.create(model=llm["model"], messages=[prompt, *window])
        return {"messages": [("assistant", completion.choices[0].message.content)]}

    async with AsyncSqliteSaver.from_conn_string("langgraph.db") as saver:
        graph = StateGraph(State).add_sequence([retrieve, answer]).set_entry_point("retrieve").compile(saver)
        app = AsyncApp(client=AsyncWebClient(slack["bot_token"], base_url=slack["base_url"]))

        @app.event("message")
        async def reply(event, say):
            thread = {"configurable": {"thread_id": event["channel"]}}
            state = await graph.ainvoke({"messages": [("user", event["text"])]}, thread, durability="sync")
            await say(state["messages"][-1].content)

        await AsyncSocketModeHandler(app, slack["app_token"]).connect_async()
        print("The peer is ready", flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(json.loads(Path("config.yaml").read_text())))
