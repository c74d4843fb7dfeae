import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.memory.masking import masked, masked_by_shape

CARD = "[card ending 4242]"
HEX = "0123456789abcdef0123456789abcdef"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4242 4242 4242 4242 cvv 123", f"{CARD} cvv [code]"),
        ("CVC: 1234, thanks", "CVC: [code], thanks"),
        ("the security code is 123", "the security code is [code]"),
        ("4242424242424242 12/27 123", f"{CARD} 12/27 [code]"),
        ("4242424242424242|12|2027|123", f"{CARD}|12|2027|[code]"),
        ("card-4242424242424242", f"card-{CARD}"),
        ("no.4242424242424242", f"no.{CARD}"),
        ("4242/4242/4242/4242", CARD),
        ("4242 4242\n4242 4242", CARD),
        ("order 1001 4242 4242 4242 4242", f"order 1001 {CARD}"),
        ("４２４２４２４２４２４２４２４２", "[card ending ４２４２]"),
        ("password: hunter2 is mine", "password: [password] is mine"),
        ("Password: sunshine", "Password: [password]"),
        ('{"password": "two words", "user": "ana"}', '{"password": [password], "user": "ana"}'),
        ("DB_PASSWORD=s3cr3t\nDB_HOST=db", "DB_PASSWORD=[password]\nDB_HOST=db"),
        ("Server=db;Pwd=abc;Port=5", "Server=db;Pwd=[password];Port=5"),
        ("<Password>abc</Password>", "<Password>[password]</Password>"),
        ("mysql --password letmein db", "mysql --password [password] db"),
        ("my password is Tr0ub4dor", "my password is [password]"),
        ("my password is sunshine", "my password is [password]"),
        ("The password was Dragon, and it fails", "The password was [password], and it fails"),
        ("password is letmein but I am locked out", "password is [password] but I am locked out"),
        (f"GET /Items?api_key={HEX}&limit=5", "GET /Items?api_key=[token]&limit=5"),
        (f'X-Emby-Token="{HEX}"', 'X-Emby-Token="[token]"'),
        (f"Authorization: Bearer {HEX}", "Authorization: Bearer [token]"),
        ("Authorization: Basic YW5hOmh1bnRlcjI=", "Authorization: Basic [token]"),
        ("Cookie: session=abc; theme=dark", "Cookie: session=[token]"),
        ("postgres://ana:p@ss@db:5432/shop", "postgres://ana:[password]@db:5432/shop"),
        ("password: Tr0ub4dor&3xyz", "password: [password]"),
        ("password: ab;Cd,e<f99", "password: [password]"),
        ("password: correct horse battery staple\nthanks", "password: [password]\nthanks"),
        ("Password:\nHunter2027!", "Password:\n[password]"),
        ("pw: Tr0ub&3 pwd=abc;User Id=ana", "pw: [password] pwd=[password];User Id=ana"),
        ("wrong password: sunshine", "wrong password: [password]"),
        ("Invalid password: Hunter2027", "Invalid password: [password]"),
        ("<password>H30</password> password => 'H31'", "<password>[password]</password> password => [password]"),
        ("postgres://ana:p@ss/w0rd@db:5432/shop", "postgres://ana:[password]@db:5432/shop"),
        ("curl -u ana:hunter22 localhost", "curl -u ana:[password] localhost"),
        ("mysql -uroot -pHunter2028 shop", "mysql -uroot -p[password] shop"),
        ("redis://:hunter2@cache", "redis://:[password]@cache"),
    ],
)
def test_a_pasted_secret_is_masked(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "order 1234567812345670",
        "4242 4242 4242 4241",
        "+44 20 7946 0958",
        "task-list",
        "0.4242424242424242",
        "My password is wrong. How do I reset my password?",
        "My password is correct, but it says that the password is expired.",
        "The password is case sensitive",
        "I think my password was stolen!",
        "Reset password: how do I do that?",
        "Forgot password: link gives a blank page",
        "New password: rejected every time",
        'Error says "Invalid password: must be 8 characters"',
        "password:\n  user: ana",
        "docker run -u 1000:1000 -p8080:80",
        "max_tokens=1000, token: expired",
        "Is basic authentication supported?",
        "https://example.com:8443/@ana",
        "2026-12-31 10:15:00.123456",
    ],
)
def test_what_only_resembles_a_secret_is_left(text):
    assert masked(text) == text


def test_a_link_that_a_tool_gives_a_customer_stays_whole():
    link = f"https://shop.example.com/invoice?token={HEX}"
    assert masked_by_shape(link) == link


def _with_check_digit(digits):
    total = sum(sum(divmod(int(d) * (2 - at % 2), 10)) for at, d in enumerate(reversed(digits)))
    return digits + str(-total % 10)


_PROSE = st.text("abcdefg XYZ.,:-/#(\n", max_size=20)


@given(
    st.sampled_from(["4", "51", "55", "6"]),
    st.text("0123456789", min_size=15, max_size=15),
    st.sampled_from(["", " ", "-", "/", ".", " - ", "\n", "\u00a0"]),
    _PROSE,
    _PROSE,
)
def test_any_card_is_masked_however_it_is_written(issuer, rest, separator, before, after):
    number = _with_check_digit((issuer + rest)[:15])
    written = separator.join(re.findall("....", number))
    assert masked(before + written + after) == f"{before}[card ending {number[-4:]}]{after}"


@given(
    st.sampled_from(["password", "PASSWD", "client_secret", "api_key", "apiKey", "x-auth-token"]),
    st.sampled_from(["=", ": ", " = ", '": "', " => "]),
    st.from_regex(r"[A-Za-z]{6}[0-9]{2}[A-Za-z0-9]{8,30}", fullmatch=True),
    _PROSE,
)
def test_any_labelled_secret_is_masked(label, sign, secret, before):
    assert secret not in masked(f"{before} {label}{sign}{secret}\nnext line")


_PIECES = ["password", ": ", "=", '"', "4242", " ", "token", HEX, "://", "a", ":", "@", "cvv", "123", "\n"]


@given(st.lists(st.sampled_from(["My", "order", "1001", "costs", "42.50", "key", "pass", "is", "late?"])).map(" ".join))
def test_ordinary_words_and_short_numbers_are_left(text):
    assert masked(text) == text


def test_repeated_beginnings_of_secrets_do_not_make_the_work_quadratic():
    """At this length a quadratic pattern takes over a minute for each, and so runs into the tests' timeout."""
    dice = random.Random(1)
    units = ["eyJ-", "eyJaaaaaaaa.", "-----BEGIN ", "://a:", "sk-", "M-", "cookie:a", 'password="', "1111 ", "bearer "]
    units += ["curl ", "mysql ", "<pw>", "pw: a;", "pw: ab cd "]
    units += ["".join(dice.choices(_PIECES, k=3)) for _ in range(6)]
    for unit in units:
        assert masked(unit * (200_000 // len(unit)) + " ghp_" + "a1" * 18).endswith(("[token]", "[password]"))


def test_text_that_an_operators_pattern_cannot_check_in_time_is_masked_whole():
    assert masked("a" * 60 + "!", [re.compile(r"(a|aa)+$")]) == "[masked]"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("token for jellyfin=abCD1234efgh5678", "token for jellyfin=[token]"),
        ("the API key for my test server is abCD1234efgh5678", "the API key for my test server is [token]"),
        ("password for ana@example.com: Tr0ub4dor&3", "password for ana@example.com: [password]"),
        ("the password for my account is wrong", "the password for my account is wrong"),
        ("Password for the admin page: forgotten", "Password for the admin page: forgotten"),
    ],
)
def test_a_label_may_say_what_the_secret_is_for(text, shown):
    assert masked(text) == shown
