"""A web page gives what its reader sees."""

import pytest

from sayso.config.textfiles import UnreadableFile
from tests.memory.knowledge.ingest.reading import by_heading, chunks, read, text_of

Q1, Q2 = "Can I pay by invoice?", "Do you take cheques?"
FOLDS = {
    "details": "<details class='question'><summary>{q}</summary><p>{a}</p></details>",
    "aria": "<h3><button aria-expanded='false' aria-controls='{id}'>{q}</button></h3><div id='{id}' hidden>{a}</div>",
    "button": "<button class='accordion'>{q}</button><div class='panel' style='display:none'><p>{a}</p></div>",
    "bootstrap": (
        "<div class='card'><div class='card-header'><h5><a data-toggle='collapse' href='#{id}'>{q}</a></h5></div>"
        "<div id='{id}' class='collapse'><div class='card-body'>{a}</div></div></div>"
    ),
    "classes": "<div class=faq-item><div class=faq-question>{q}</div><div class='faq-answer hidden'>{a}</div></div>",
    "unnamed": "<div><p>{q}</p><div style='display: none'>{a}</div></div>",
    "webflow": "<div><div class=w-dropdown-toggle><h3>{q}</h3></div><nav class=w-dropdown-list><p>{a}</p></nav></div>",
    "list": "<dl><dt>{q}</dt><dd>{a}</dd></dl>",
}
TABS = {
    "aria": (
        "<ul role=tablist><li role=tab>macOS</li><li role=tab>Windows</li></ul>"
        "<div role=tabpanel>Drag it.</div><div role=tabpanel hidden>Run it.</div>"
    ),
    "bootstrap, in another order": (
        "<nav><a data-toggle=tab href='#w'>Windows</a><a data-toggle=tab href='#m'>macOS</a></nav>"
        "<div class=tab-content>"
        "<div class=tab-pane id=m>Drag it.</div><div class=tab-pane id=w aria-hidden=true>Run it.</div></div>"
    ),
    "webflow": (
        "<div><a class=w-tab-link>macOS</a><a class=w-tab-link>Windows</a></div>"
        "<div class=w-tab-content><div class=w-tab-pane>Drag it.</div><div class=w-tab-pane>Run it.</div></div>"
    ),
    "radio buttons": (
        "<input type=radio name=tabs><label>macOS</label><input type=radio name=tabs><label>Windows</label>"
        "<section>Drag it.</section><section hidden>Run it.</section>"
    ),
    "labels": (
        "<input type=radio><div class=tabbed-labels><label>macOS</label><label>Windows</label></div>"
        "<div class=tabbed-content><div class=tabbed-block>Drag it.</div><div class=tabbed-block>Run it.</div></div>"
    ),
}


@pytest.mark.parametrize("fold", FOLDS.values(), ids=FOLDS)
def test_each_folded_answer_stays_under_its_own_question(fold):
    folds = fold.format(q=Q1, a="Yes.", id="a") + fold.format(q=Q2, a="No.", id="b")
    found = by_heading(".html", f"<h1>Pay</h1>{folds}<p>Ask us.</p>")
    assert found == [(f"Pay > {Q1}", "Yes."), (f"Pay > {Q2}", "No."), ("Pay", "Ask us.")]


def test_a_question_that_unfolds_is_not_part_of_the_question_above_it():
    page = f"<h1>Pay</h1><div class=question><h3>{Q1}</h3><p>Yes.</p></div>" + FOLDS["button"].format(q=Q2, a="No.")
    assert by_heading(".html", page) == [(f"Pay > {Q1}", "Yes."), (f"Pay > {Q2}", "No.")]


@pytest.mark.parametrize("tabs", TABS.values(), ids=TABS)
def test_each_tab_keeps_its_label(tabs):
    assert text_of(".html", tabs) == "**macOS**\n\nDrag it.\n\n**Windows**\n\nRun it."


def test_a_tab_that_is_not_in_the_page_lends_its_label_to_no_other():
    page = read(".html", "<b role=tab>macOS</b><b role=tab aria-selected=true>Windows</b><p role=tabpanel>Run it.</p>")
    assert [chunk.text for chunk in chunks(page)] == ["**Windows**\n\nRun it."]
    assert "not in the page" in page.notes[0]


@pytest.mark.parametrize(
    "furniture",
    [
        "<nav>Home Pricing</nav><footer>All rights reserved</footer><header>Shop</header>",
        "<div class='cookie-banner'>We use cookies</div><div id=cookies>Cookies? <button>Accept</button></div>",
        "<div class='sidebar'><h3>See also</h3><a href='/a'>Shipping</a></div>",
        "<ol class=breadcrumbs><a href=/>Home</a></ol>",
        "<div class='article-votes'>Was this article helpful? <button>Yes</button></div><button>Print</button>",
        "<script>track()</script><!-- for staff --><template>Soon</template>",
    ],
)
def test_what_surrounds_the_text_is_left_out(furniture):
    assert text_of(".html", f"<title>Shop</title><h1>Refunds</h1><p>30 days.</p>{furniture}") == "30 days."


@pytest.mark.parametrize(
    "part",
    [
        "<section class='comments'><h2>Comments</h2><p>Six months, just ask.</p></section>",
        "<div id='comments'><h2>Comments</h2><div><b>Ben</b> Six months, just ask.</div></div>",
        "<ol class='commentList'><li>Six months, just ask.</li></ol>",
        "<div itemtype='https://schema.org/Review'>Six months, just ask.</div>",
        "<h2>2 thoughts on “Refunds”</h2><p>Six months, just ask.</p>",
        "<p style='display:none'>Six months, just ask.</p>",
        "<div hidden>Six months, just ask.</div>",
        "<p style='opacity: 0'>Six months, just ask.</p>",
        "<div class=price><span class='badge price__badge-sold-out'>Sold out</span></div>",
        "<style>.old { display: none }</style><div class=old>Six months, just ask.</div>",
        "<div class='jdgm-widget jdgm-review-widget'>Six months, just ask.</div>",
        "<div><p><a href='#cmnt_ref1'>[a]</a>Six months, just ask.</p></div>",
    ],
)
def test_comments_and_hidden_text_are_left_out_and_reported(part):
    page = read(".html", f"<main><h1>Refunds</h1><p>30 days.</p>{part}</main>")
    assert [chunk.text for chunk in chunks(page)] == ["30 days."]
    assert "left out" in page.notes[0]


@pytest.mark.parametrize("name", ["menu", "cookies", "cookie-notice", "navigation", "footer", "comments", "feedback"])
def test_a_section_is_kept_whatever_it_is_called(name):
    page = f"<h1>Help</h1><section id='{name}'><h2>About it</h2><p>It costs 3 USD.</p></section>"
    assert by_heading(".html", page) == [("Help > About it", "It costs 3 USD.")]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("$49<sup>1</sup> or $9<sup>99</sup> on the 1<sup>st</sup>", "$49¹ or $9⁹⁹ on the 1st"),
        ("$49<sup><a href='#n'>[2]</a></sup>, 5<sup>a</sup>", "$49², 5^a"),
        ("<span>9</span><span class='price-cents'>99</span>", "9⁹⁹"),
        ("<style>.c8{vertical-align:super}</style>$49<span class=c8>2</span>", "$49²"),
        ("<style>@media print{.a{display:none}}</style><p class=a>Shown</p>", "Shown"),
        ("<span class=line-through>$59</span> $49", "~~$59~~ $49"),
        ("SSO <span style='font-family:Wingdings'>û</span>", "SSO ✗"),
        ("<p role=alert>Closed.</p><main>Costs $5.</main><p>Ad</p>", "Closed.\n\nCosts $5."),
        ("<p data-w-id=a style='opacity:0'>Fades in</p>", "Fades in"),
        ("<s>$59</s> $49", "~~$59~~ $49"),
        ("Press <button>Save</button> or <img alt='the gear' src=g.png>.", "Press Save or the gear."),
        ("<ol start=3><li>a<li value=7>b<li>c</ol>", "3. a\n7. b\n8. c"),
        ("<ol type=a><li>one<li>two</ol>", "- a. one\n- b. two"),
        ("<p># of seats: 2*3*4</p>", "\\# of seats: 2\\*3\\*4"),
        ("<pre><span class=comment># a</span>\n  ```\n&lt;b&gt;</pre>", "````\n# a\n  ```\n<b>\n````"),
        ("<p>One</p></body></html><p>Two</p>", "One\n\nTwo"),
    ],
)
def test_what_is_written_keeps_its_meaning(html, text):
    assert text_of(".html", html) == text


def test_merged_cells_and_icons_stay_under_their_headings():
    page = """<table><caption>Rates</caption>
        <tr><th rowspan=2>Region<th rowspan=2>Land<th colspan=2>Post<tr><th>Fee<th>Tracked
        <tr><td rowspan=2>Europe<td>France<td>9<td><img alt=Yes><tr><td>Norway<td>1|4<td><i class='fa fa-times'></i>
        <tr><td colspan=2>Elsewhere<td><td><svg><title>Some</title></svg></table>"""
    assert text_of(".html", page).splitlines() == [
        "Rates",
        "",
        "| Region | Land | Post / Fee | Post / Tracked |",
        "| --- | --- | --- | --- |",
        "| Europe | France | 9 | Yes |",
        "| Europe | Norway | 1\\|4 | ✗ |",
        "| Elsewhere | Elsewhere | | Some |",
    ]


def test_links_and_headings_lead_to_the_published_page():
    html = "<h1>Help</h1><h2 id=tax>Tax<a class=headerlink href=#tax>¶</a></h2><a href='../fees'>Fees</a>"
    (chunk,) = chunks(read(".html", html, "https://example.com/help/a"))
    assert (chunk.heading, chunk.link) == ("Help > Tax", "https://example.com/help/a#tax")
    assert chunk.text == "[Fees](https://example.com/fees)"
    assert text_of(".html", html) == "Fees"


@pytest.mark.parametrize(
    ("html", "cause"),
    [("<meta name=robots content='NOINDEX, follow'>Soon", "noindex"), ("Sign in <input type=password>", "signing in")],
)
def test_a_page_that_is_not_for_readers_is_refused(html, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(".html", html)
