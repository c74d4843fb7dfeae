"""What a real agent does with questions as people type them, in other languages, and with unfounded answers."""

import json
import re
from dataclasses import replace
from statistics import mean

from sayso.agents import Agent, Flow
from sayso.agents.flow.reply import final_reply
from sayso.agents.flow.run import Conversation, Run, Services
from sayso.bot import Bot
from sayso.bot.cli.input_files import SearchQuestion
from sayso.bot.testing import Chat, ScriptedModel
from sayso.memory import User
from sayso.memory.knowledge.search.excerpts import Hit
from sayso.memory.knowledge.search.hybrid import SearchResult
from tests.benchmarks.tutorial import tutorial

TUTORIAL_CHUNKS = 13  # what fits in a prompt of the same size


def rows_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


async def reply_to(row, services, model=None):
    """Run the default agent on a question, after its history."""
    user = User(id=f"local:{row['id']}")
    history = [message.model_copy(update={"author": user.id}) for message in SearchQuestion(**row).messages]
    conversation = Conversation(turns=[history] if history else [])
    run = Run({"input": row["question"]}, replace(services, model=model), user, conversation=conversation)
    return final_reply(run.journal, (await run.execute(Flow.of(Agent())))["response"])


def pages_of(reply):
    return [source.source for source in reply.sources]


async def after_another_question(openings, services, peer):
    """The share of questions whose page comes first, when the bot has just replied to an unrelated one."""
    right = {"tutorial": [], "sayso": []}
    for at, row in enumerate(openings):
        other = openings[at - len(openings) // 2]
        reply = await reply_to(other, services)
        history = [{"role": "user", "text": other["question"]}, {"role": "assistant", "text": reply.text}]
        sources, _, declines = await peer(row)
        pages = pages_of(await reply_to(row | {"history": history}, services))
        right["tutorial"].append(not declines and sources[0] in row["gold"])
        right["sayso"].append(bool(pages) and pages[0] in row["gold"])
    return {name: mean(results) for name, results in right.items()}


async def community(folder, cache, off_topic):
    questions = [row for row in rows_of(folder / "questions.jsonl") if row["gold"]]
    peer = await tutorial(folder / "articles", cache / "tutorial.npy")
    prompts, pages, declined = ({"tutorial": [], "sayso": []} for _ in range(3))
    async with Chat(bot := Bot(documents=folder / "articles", data_dir=cache)):
        services = bot.profile.services
        for row in questions:
            await reply_to(row, services, model := ScriptedModel("NO_ANSWER"))
            prompts["sayso"].append("\n".join(message.text for message in model.requests[0].messages))
            pages["sayso"].append(pages_of(await reply_to(row, services)))
            sources, texts, declines = await peer(row, TUTORIAL_CHUNKS)
            prompts["tutorial"].append("\n".join([*texts, row["question"]]))
            pages["tutorial"].append([] if declines else list(dict.fromkeys(sources))[:3])
        switched = await after_another_question([row for row in questions if not row["history"]], services, peer)
        for row in off_topic:
            declined["sayso"].append((await reply_to(row, services)).outcome == "declined")
            declined["tutorial"].append((await peer(row))[2])

    def has_evidence(row, prompt):
        """The conversation is in the prompt too, and must not count."""
        for said in [row["question"], *(message["text"] for message in row["history"])]:
            prompt = prompt.replace(said, "")
        return bool(re.search(row["evidence"], prompt, re.IGNORECASE))

    return {
        name: {
            "the answering passage is in the prompt": mean(map(has_evidence, questions, prompts[name])),
            "characters in the prompt": mean(map(len, prompts[name])),
            "no model: the right page is a source": mean(
                not set(row["gold"]).isdisjoint(found) for row, found in zip(questions, pages[name], strict=True)
            ),
            "no model: right first after another topic": switched[name],
            "no model: answerable, and declined": mean(not found for found in pages[name]),
            "no model: off-topic declined": mean(declined[name]),
        }
        for name in prompts
    }


async def languages(folder, cache):
    reports = {"tutorial": {}, "sayso": {}}
    for file in sorted(folder.glob("*.articles.jsonl")):
        language = file.name.partition(".")[0]
        (articles := cache / f"language-{language}" / "articles").mkdir(parents=True, exist_ok=True)
        for article in rows_of(file):
            (articles / article["name"]).write_text(article["text"])
        peer = await tutorial(articles, articles.parent / "tutorial.npy")
        right = {"tutorial": [], "sayso": []}
        async with Chat(bot := Bot(documents=articles, data_dir=articles.parent / "data")):
            for row in rows_of(folder / f"{language}.questions.jsonl"):
                right["sayso"].append(pages_of(await reply_to(row, bot.profile.services))[:1] == row["gold"])
                sources, _, declines = await peer(row)
                right["tutorial"].append(not declines and sources[0] in row["gold"])
        for name, results in right.items():
            reports[name][f"{language}: first, and not declined"] = mean(results)
    return reports


class GivenPassages:
    """An index that finds exactly the passages that an answer was written from."""

    languages = ("en",)

    def __init__(self, texts):
        self._hits = [Hit(f"page{number}", "", text, text, 1) for number, text in enumerate(texts)]

    async def search(self, *_):
        return SearchResult(self._hits, declined=False)


def passes_crude_rule(row):
    """Each number and link must occur, as it is written, in the passages or the conversation."""
    given = "\n".join([*row["passages"], row["question"], *(message["text"] for message in row["history"])])
    unnumbered = re.sub(r"(?m)^\W*\d+\.\s", "", row["answer"])
    return all(each.rstrip(".,") in given for each in re.findall(r"https?://[^\s)\]]+|\d[\d.,]*", unnumbered))


async def grounding(folder):
    sent = {"crude rule": {}, "sayso": {}}
    for row in rows_of(folder / "answers.jsonl"):
        model = ScriptedModel(row["answer"], row["answer"])
        reply = await reply_to(row, Services(index=GivenPassages(row["passages"])), model)
        is_sent = reply.text == row["answer"].strip() if row["kind"] == "faithful" else reply.origin == "model"
        sent["sayso"].setdefault(row["kind"], []).append(is_sent)
        sent["crude rule"].setdefault(row["kind"], []).append(passes_crude_rule(row))
    return {
        name: {
            "faithful answers sent unchanged": mean(by_kind["faithful"]),
            "altered answers stopped": 1 - mean(by_kind["altered"]),
            "unfaithful answers stopped": 1 - mean(by_kind["unfaithful"]),
        }
        for name, by_kind in sent.items()
    }
