from sayso.agents import Agent
from tests.chatting import WORDING, echoing_model
from tests.fakes.server import until


async def test_in_draft_mode_staff_approve_edit_or_reject_each_answer(harness):
    chat = await harness.start(
        Agent(model := echoing_model()), draft=True, staff={"members": [harness.platform.person("sam")]}
    )
    place = await chat.direct("ana", "one")
    await chat.edit("sam", card := await harness.card(), answer="Better.")
    await until(lambda: "Better." in card.text)
    await chat.press("sam", card, "Approve")
    await harness.replies(place, 2)
    await until(lambda: not card.buttons)
    await chat.write("ana", "two", place)
    await chat.press("sam", await harness.card(), "Reject")
    expected = [WORDING.drafted, "Better.", WORDING.drafted, WORDING.handed_over]
    assert [post.text for post in await harness.replies(place, 4)] == expected
    assert len(model.requests) == 2
