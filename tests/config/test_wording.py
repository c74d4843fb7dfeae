import pytest

from sayso.bot import Bot
from sayso.config import ConfigError
from tests.fakes.server import until


@pytest.mark.usefixtures("hashing_embedder")
async def test_fixed_sentences_and_labels_can_be_translated(harness, help_folder):
    german = {"not_covered": "Unbekannt.", "person_label": "Mensch", "too_long": "Höchstens {limit} Zeichen."}
    german |= {"source_label": "Quelle", "reset": "Von vorn."}
    chat = await harness.start(None, documents=help_folder, wording=german, limits={"message_characters": 40})
    place = await chat.direct("ana", "Who won the cup in 1966?")
    await chat.write("ana", "x" * 41, await chat.direct("ben", "Can I return an item?"))
    (declined,) = await harness.replies(place)
    assert (declined.text, list(declined.buttons)) == ("Unbekannt.", ["Mensch"])
    await until(lambda: all(text in str(chat.posts) for text in ("Quelle: returns.md", "Höchstens 40 Zeichen.")))
    assert "Von vorn." in await chat.command("ana", "reset")


@pytest.mark.parametrize(("own", "fix"), [({"not_coverd": "x"}, "not_covered"), ({"thanks": "{name}"}, "has no")])
def test_a_wrong_sentence_is_refused(own, fix):
    with pytest.raises(ConfigError, match=fix):
        Bot(wording=own)
