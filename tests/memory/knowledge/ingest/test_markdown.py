"""The markup of site generators becomes plain words, and code stays as it is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.config.textfiles import UnreadableFile
from tests.memory.knowledge.ingest.reading import by_heading, chunks, read, text_of

SECRETS = [
    "<!-- 90 days -->",
    "{/* 90 days\n\n```\nif they complain\n```\n*/}",
    "{ /* 90 days */ }",
    "[//]: # (90 days)",
    "[comment]: <> (90 days)",
    "{% comment %}90 days{% endcomment %}",
    "{# 90 days #}",
    "{>> 90 days <<}",
    "<div hidden>90 days</div>",
    "<span style={{display: 'none'}}>90 days</span>",
    "{false && <p>90 days</p>}",
    "<StaffOnly>\n\n90 days\n\n</StaffOnly>",
    '<Visibility for="agents">90 days</Visibility>',
    "{% if visitor.staff %}\n90 days\n{% endif %}",
    "<script setup>\nconst limit = '90 days'\n</script>",
    "export const note = {\n\n  text: '90 days'\n};",
    "<!-- 90 days, and never closed",
]
BOXES = {
    "docusaurus": ":::warning[Hot]\nLet it cool.\n:::",
    "vitepress": "::: warning Hot\nLet it cool.\n:::",
    "mkdocs": '!!! warning "Hot"\n\n    Let it cool.',
    "mkdocs blocks": "/// warning | Hot\nLet it cool.\n///",
    "mkdocs tab": '=== "Hot"\n\n    Let it cool.',
    "mintlify": '<Tabs>\n  <Tab title="Hot">\n    Let it cool.\n  </Tab>\n</Tabs>',
    "gitbook": '{% tabs %}\n{% tab title="Hot" %}\nLet it cool.&#x20;\n{% endtab %}\n{% endtabs %}',
    "values": "<Tabs values={[{label: 'Hot', value: 'h'}]}>\n<TabItem value='h'>Let it cool.</TabItem>\n</Tabs>",
}
QUESTIONS = [
    '<AccordionGroup>\n  <Accordion title="Can I pause?" icon="x">\n    Yes.\n  </Accordion>\n</AccordionGroup>',
    "<details>\n\n<summary>Can I pause?</summary>\n\nYes.\n\n</details>",
    '??? question "Can I pause?"\n\n    Yes.',
    "::: details Can I pause?\nYes.\n:::",
    "<FaqItem question={<>Can I <code>pause</code>?</>}>\n\nYes.\n\n</FaqItem>",
]
MARKUP = [*SECRETS, *BOXES.values(), *QUESTIONS, "import A from 'a';", "# x {#y}", "[a](b.md) &amp; {a}", "", "  "]


@pytest.mark.parametrize("secret", SECRETS)
def test_what_the_site_does_not_show_is_left_out(secret):
    assert text_of(".md", f"import A from 'a';\n\nFive days.\n\n{secret}\n") == "Five days."


@pytest.mark.parametrize("box", BOXES.values(), ids=BOXES)
def test_a_box_or_a_tab_is_text_under_its_label(box):
    assert text_of(".md", f"{box}\n\nThen pour.") == "**Hot**\n\nLet it cool.\n\nThen pour."


@pytest.mark.parametrize("question", QUESTIONS)
def test_an_accordion_is_a_section_that_ends(question):
    found = by_heading(".mdx", f"# Plans\n\n{question}\n\nAsk us.")
    assert found == [("Plans > Can I pause?", "Yes."), ("Plans", "Ask us.")]


@given(st.lists(st.sampled_from(MARKUP), max_size=5), st.sampled_from([".md", ".mdx"]))
def test_code_is_never_touched(lines, suffix):
    code = "\n".join(["````jsx", *lines, "````"])
    assert text_of(suffix, f"<Tabs>\n\n{code}\n\n</Tabs>") == code


@pytest.mark.parametrize(
    "text",
    [
        "Write `<!-- a -->`, ``{/* ` */}`` or `<Tab>`.",
        "Like this:\n\n    <!-- a -->\n    :::tip",
        "Open rtsp://<camera_name>/{stream} as <USER>.",
        "1. Run:\n\n   ```sh\n   # [a](b)\n\n   ls\n   ```\n\n2. Wait.",
        "If a == b and c == d, a[0][1] is 2 < 3.",
    ],
)
def test_plain_markdown_stays_as_it_is(text):
    assert text_of(".md", text) == text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('Open <NavPath path="Settings > Zones" />.', "Open Settings > Zones."),
        ("$49<sup>1</sup> or $49[^2]", "$49¹ or $49²"),
        ("![The dial](dial.png) ![](a.png) :material-water:", "The dial"),
        ("[Care](care.md), [fees][f]\n\n[f]: https://example.com/f", "Care, [fees](https://example.com/f)"),
        ("export const days = 30;\n\nWithin {days} days{'.'}", "Within 30 days."),
        (
            '<Steps><Step title="Pack">A</Step><Step title="Post">B</Step></Steps>',
            "**1. Pack**\n\nA\n\n**2. Post**\n\nB",
        ),
        ('<ParamField query="n" type="int" required>Rows</ParamField>', "**n (int, required)**\n\nRows"),
        ("| a | b |\n|---|---|\n| 1<br/>2 | :material-check: |", "| a | b |\n|---|---|\n| 1 2 | ✓ |"),
        (
            "<table><tr><th>a<th>b<tr><td rowspan={2}>1<td>`x`<tr><td>3</table>",
            "| a | b |\n| --- | --- |\n| 1 | `x` |\n| 1 | 3 |",
        ),
        ("##\u00a0Time\u00a0limit\n\nNone.", "None."),
    ],
)
def test_markup_becomes_plain_words(source, text):
    assert text_of(".mdx", source) == text


@pytest.mark.parametrize("id", ["{#reset}", '{ #reset data-toc-label="R" }', "{/* #reset */}", "\\{#reset}"])
def test_a_headings_id_goes_into_its_link_and_not_its_name(id):
    (chunk,) = chunks(read(".mdx", f"# Help\n\n## The *lid* {id}\n\nHold it.", "https://example.com/a"))
    assert (chunk.heading, chunk.link) == ("Help > The lid", "https://example.com/a#reset")


def test_what_only_the_site_can_show_is_reported():
    assert read(".mdx", "Fees: <FeeTable /> for {days} days").notes == (
        "shows {days}, whose value is not known.",
        "uses <FeeTable>, whose content only the site can show.",
    )


@pytest.mark.parametrize(
    "front", ["---\ntitle: Setup: Linux\nurl: {0}\n---", '+++\ntitle = "Setup: Linux"\nurl = "{0}"\n+++']
)
@pytest.mark.parametrize("suffix", [".md", ".txt"])
def test_front_matter_gives_the_title_and_the_link(front, suffix):
    (chunk,) = chunks(read(suffix, front.format("https://example.com/a") + "\nBody"))
    assert (chunk.heading, chunk.link, chunk.text) == ("Setup: Linux", "https://example.com/a", "Body")


@pytest.mark.parametrize(
    "mark",
    ["draft: true", "draft: True # soon", "unlisted: true", "hidden: yes", "published: false", "groups: [admin]"],
)
def test_an_unpublished_page_is_left_out(mark):
    with pytest.raises(UnreadableFile, match="is marked as"):
        read(".md", f"---\n{mark}\n---\nSoon")
