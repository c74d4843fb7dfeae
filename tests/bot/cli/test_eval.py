import json

from tests.process import sayso


async def test_eval_scores_lists_misses_and_shows_what_changed(tmp_path, help_folder):
    (tmp_path / "config.yaml").write_text("name: x\nrag: {documents: help}\n")
    labelled = {
        "Can I return an item?": ["returns.md"],
        "Do you ship to Canada?": "shipping.md",
        "Who won in 1966?": [],
    }
    lines = [json.dumps({"id": id, "question": q, "gold": gold}) for id, (q, gold) in enumerate(labelled.items())]
    (tmp_path / "q.jsonl").write_text("\n".join(lines))
    first = (await sayso(tmp_path, "eval", "q.jsonl", "--save", "before.json")).out
    assert "Misses (1):\n  1: 'Do you ship to Canada?'" in first
    assert "0.500" in first
    (help_folder / "shipping.md").write_text("# Shipping\n\nWe ship to Canada.")
    second = (await sayso(tmp_path, "eval", "q.jsonl", "--compare", "before.json")).out
    assert "Newly right (1)" in second
    assert "1.000  (+0.500)" in second
    assert "Misses" not in second
