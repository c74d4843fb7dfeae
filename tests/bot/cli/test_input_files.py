"""Files of questions, as people and programs save them."""

import pytest

from sayso.bot.cli.evaluation import Labelled
from sayso.bot.cli.input_files import read_records
from sayso.config import ConfigError

FILES = {
    "q.jsonl": '{"question": "Tea, too?", "gold": ["a.md", "b c.md"]}\n\n{"question": "Moon?", "gold": []}',
    "q.json": '[\n {"question": "Tea, too?", "gold": ["a.md", "b c.md"]},\n {"question": "Moon?", "gold": []}\n]',
    "q.csv": 'question,gold\r\n"Tea, too?",a.md; b c.md\r\nMoon?,\r\n,\r\n',
    "q.tsv": 'Our questions\nGold\tQuestion \n"[""a.md"", ""b c.md""]"\tTea, too?\n\tMoon?',
}


@pytest.mark.parametrize("name", FILES)
def test_each_form_gives_the_same_questions(tmp_path, name):
    (tmp_path / name).write_text(FILES[name], encoding="utf-8-sig")
    found = [(each.question, each.gold) for each in read_records(tmp_path / name, Labelled)]
    assert found == [("Tea, too?", ["a.md", "b c.md"]), ("Moon?", [])]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"question": "Tea?", "gold": []}, {"gold": []}]', "item 2"),
        ('[{"question": "Tea?"', "not a JSON array"),
        ("question\nTea?", "headings with question and gold"),
        ("question,gold\nTea, too?,a.md", "more cells on line 2"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, cause):
    (tmp_path / "q.txt").write_text(text)
    with pytest.raises(ConfigError, match=cause):
        read_records(tmp_path / "q.txt", Labelled)
