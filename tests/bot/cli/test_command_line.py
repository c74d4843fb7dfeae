"""The `sayso` command."""

import json
import re

import pytest

from tests.process import sayso


@pytest.fixture
async def shop(tmp_path):
    assert (await sayso(tmp_path, "init", "shop")).status == 0
    return tmp_path / "shop"


async def test_the_demo_answers_checks_the_order_and_waits_for_approve(tmp_path):
    lines = ["How long does shipping take?", "What is your refund policy?", "Who won the world cup?"]
    lines += ["Please refund order 2001", "I want a refund", "1001", "any news?", "/as ben", "/approve"]
    lines += ["/as lead", "approve", "/approve", "/as you", "refund order 1002", "/quit", "never read"]
    demo = await sayso(tmp_path, "demo", lines=lines, cold=True)
    expected = [
        "3 to 5 working days",
        "Sources: shipping.md",
        "within 30 days",
        "do not cover",
        "can't find order 2001",
    ]
    expected += ["Which order", "Refund 42.50 USD on order 1001", "[Approve]", "still waiting", "not an approver"]
    expected += ["Approved by lead", "is refunded", "already decided", "Refund 9.00 USD"]
    assert re.search(".*".join(map(re.escape, expected)), demo.out, re.DOTALL), demo.out
    assert (demo.status, demo.err, list(tmp_path.iterdir())) == (0, "", [])


async def test_the_demo_answers_from_a_folder_and_leaves_nothing_behind(help_folder):
    folder, before = help_folder.parent, set(help_folder.parent.rglob("*"))
    demo = await sayso(folder, "demo", "--documents", help_folder.name, lines=["When can I return an item?"], cold=True)
    assert re.search("within 30 days.*Source: returns.md", demo.out, re.DOTALL), demo.out
    assert (demo.status, set(folder.rglob("*"))) == (0, before)


@pytest.mark.parametrize(
    ("documents", "problem"),
    [
        ("help/returns.md", "is not a folder"),
        ("docs.example.com", "https://"),
        ("", "not a folder"),
        ("pictures", "no document"),
    ],
)
async def test_the_demo_says_what_is_wrong_with_its_documents(help_folder, documents, problem):
    (help_folder.parent / "pictures").mkdir()
    (help_folder.parent / "pictures" / "a.png").write_bytes(b"")
    demo = await sayso(help_folder.parent, "demo", "--documents", documents)
    assert (demo.status, problem in demo.err, "Traceback" in demo.err) == (2, True, False)


async def test_init_makes_a_bot_that_checks_and_overwrites_nothing(shop):
    assert {".env.example", ".gitignore", "slack-manifest.yaml", "config.yaml"} <= {
        path.name for path in shop.iterdir()
    }
    assert "is OK" in (await sayso(shop.parent, "check", "-c", "shop/config.yaml")).out
    (shop / "config.yaml").write_text("mine")
    again = await sayso(shop.parent, "init", "shop")
    assert (again.status, (shop / "config.yaml").read_text()) == (2, "mine")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "-c", "missing.yaml"], "missing.yaml: there is no such file"),
        (["init", "x", "--template", "tem"], 'Did you mean "team"'),
        (["invoke"], "give --input"),
        (["invoke", "--state", "[1]"], "must be a JSON object"),
        (["run"], "no adapter to serve"),
        (["search", "--batch", "config.yaml"], "config.yaml:1: expected one JSON object"),
    ],
)
async def test_a_wrong_call_exits_2_with_the_fix(shop, arguments, message):
    finished = await sayso(shop, *arguments)
    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err


async def test_a_request_from_invoke_is_approved_in_a_later_chat(shop):
    state = (await sayso(shop, "invoke", "--input", "refund order 1001", "--user", "you")).json
    assert (state["waiting"], state["amount"]) == (True, 42.5)
    assert "waiting" in (await sayso(shop, "runs")).out
    assert "is refunded" in (await sayso(shop, "chat", lines=["/approve"])).out


async def test_a_failed_run_exits_1_and_goes_on_from_its_node(tmp_path):
    (tmp_path / "handlers.py").write_text(
        "def first(state):\n    print('first ran')\n    state['n'] += 1\n"
        "def second(state):\n    state['read'] = open('needed').read()\n"
    )
    nodes = [{"name": name, "handler": f"handlers::{name}"} for name in ("first", "second")]
    graph = {"nodes": nodes, "edges": [{"from": "START", "to": "first"}, {"from": "first", "to": "second"}]}
    (tmp_path / "config.yaml").write_text(json.dumps({"name": "x", "graph": graph}))
    failed = await sayso(tmp_path, "invoke", "--state", '{"n": 1}')
    assert (failed.status, failed.out) == (1, "")
    assert 'Node "second" failed: FileNotFoundError' in failed.err
    (tmp_path / "needed").write_text("here")
    resumed = await sayso(tmp_path, "invoke", "--resume", re.search(r"Run (\w+) failed", failed.err)[1])
    assert resumed.json == {"n": 2, "read": "here"}
    assert "first ran" not in resumed.err


async def test_ingest_says_what_it_added_skipped_and_left(shop):
    (shop / "help" / "logo.png").write_bytes(b"x")
    first = await sayso(shop, "ingest")
    assert "4 added" in first.out
    assert "Skipped logo.png" in first.out
    assert "Indexing documents" in first.err
    assert "0 added, 0 changed, 0 removed, 4 unchanged" in (await sayso(shop, "ingest")).out


async def test_search_takes_one_question_or_a_batch(shop):
    await sayso(shop, "ingest")
    assert "shipping.md" in (await sayso(shop, "search", "Do you ship to Canada?")).out.splitlines()[0]

    history = [{"role": "user", "text": "How do I brew green tea?"}]
    questions = [{"id": 1, "question": "how hot?", "history": history}, {"id": "b", "question": "Who is the pope?"}]
    (shop / "q.jsonl").write_text("\n\n".join(map(json.dumps, questions)), encoding="utf-8-sig")
    one, two = map(json.loads, (await sayso(shop, "search", "--batch", "q.jsonl")).out.splitlines())
    assert (one["id"], one["results"][0]["source"]) == (1, "tea-and-teaware.md")
    assert (two["id"], two["declined"], bool(two["results"])) == ("b", True, True)
