"""Renders messages in Discord's Markdown and within its limits. Only a message's `mentions` can ping anyone."""

import re
from types import SimpleNamespace
from typing import Any

import discord
from markdown_it import MarkdownIt

from ...memory.messages import Field, Form, Outgoing
from ..adapter import own_mentions
from ..splitting import cut, footer, length, parts_of, shortened_to, split_markdown

MESSAGE_LIMIT = 2000
FOOTER_LIMIT = 300
LABEL_LIMIT = 80
HINT_LIMIT = 100

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_CODE_OR_IMAGE = re.compile(r"(`[^`\n]*`)|!(?=\[[^\[\]\n]*\]\()")
_STYLES = {
    "plain": discord.ButtonStyle.secondary,
    "primary": discord.ButtonStyle.success,
    "danger": discord.ButtonStyle.danger,
}


def split(message: Outgoing) -> list[Outgoing]:
    """Cut a message into parts that each fit one Discord post."""
    room = MESSAGE_LIMIT - 20
    # Room is kept for a card's status, so that the edit that adds it cuts the text in the same places.
    if message.verbatim or message.buttons or message.status:
        room -= FOOTER_LIMIT
    room -= length(_links(message)) + length(_mentions(message))
    if message.verbatim:
        return parts_of(message, lambda text: cut(_without_fences(text), room))
    if message.sources:
        room -= length(_footer(message))
    return parts_of(message, lambda text: split_markdown(_in_discords_dialect(text), room))


def content(part: Outgoing) -> str:
    """The text of a post, with its footer and links. Verbatim text goes in a code block."""
    text = f"```text\n{part.text}\n```" if part.verbatim else part.text
    return "\n".join(filter(None, [text, _mentions(part), _footer(part), _links(part)]))


def _mentions(part: Outgoing) -> str:
    return " ".join(f"<@{id.replace('role:', '&')}>" for id in own_mentions(part, "discord"))


def allowed_mentions(part: Outgoing) -> discord.AllowedMentions:
    """Let the message's `mentions` ping, and nothing that its text may hold."""
    ids = own_mentions(part, "discord")
    # discord.py sends each `id` as it is, and the API's ids are text.
    users: list[Any] = [SimpleNamespace(id=id) for id in ids if id.isdigit()]
    roles: list[Any] = [SimpleNamespace(id=id.removeprefix("role:")) for id in ids if not id.isdigit()]
    return discord.AllowedMentions(everyone=False, users=users or False, roles=roles or False, replied_user=False)


def buttons(part: Outgoing) -> discord.ui.View | None:
    """The view that holds a post's buttons, or None if it has none."""
    if not part.buttons:
        return None
    view = discord.ui.View(timeout=None)
    for button in part.buttons:
        label = button.label[:LABEL_LIMIT]
        view.add_item(discord.ui.Button(label=label, custom_id=button.id, style=_STYLES[button.style]))
    view.stop()  # presses come through on_interaction, so the client need not keep the view
    return view


def modal(form: Form) -> discord.ui.Modal:
    """Render a form as a Discord modal."""
    shown = discord.ui.Modal(title=form.title, custom_id=form.id, timeout=None)
    for field in form.fields:
        hint = shortened_to(field.hint, HINT_LIMIT)
        shown.add_item(discord.ui.Label(text=field.label, description=hint or None, component=_input(field)))
    shown.stop()
    return shown


def _input(field: Field) -> discord.ui.Item[discord.ui.Modal]:
    if field.is_person:
        return discord.ui.UserSelect(custom_id=field.name)
    if field.choices:
        options = [
            discord.SelectOption(label=label[:LABEL_LIMIT], value=value, default=value == field.value)
            for value, label in field.choices.items()
        ]
        return discord.ui.Select(custom_id=field.name, options=options)
    style = discord.TextStyle.paragraph if field.is_long else discord.TextStyle.short
    return discord.ui.TextInput(custom_id=field.name, default=field.value or None, required=False, style=style)


def _links(part: Outgoing) -> str:
    return "\n".join(f"-# [{label}](<{url}>)" for label, url in part.links)


def _footer(part: Outgoing) -> str:
    """Render the footer as inline code, in which a name or a file's name cannot become a link or a mention."""
    line = footer(part, FOOTER_LIMIT - 10).replace("`", "'").replace("\n", " ")
    return f"-# `{line}`" if line else ""


def _without_fences(text: str) -> str:
    """Put a zero-width space between backticks, so that the text cannot close a code block."""
    return re.sub(r"`(?=`)", "`\u200b", text)


def _in_discords_dialect(text: str) -> str:
    """Rewrite the Markdown that Discord lacks: tables, images, rules, tilde fences, and headings below level three."""
    lines: list[str | None] = list(text.split("\n"))
    tokens = _PARSER.parse(text.replace("\r", " "))
    for index, token in enumerate(tokens):
        if token.map is None:
            continue
        first, end = token.map
        block = "\n".join(line for line in lines[first:end] if line is not None)
        if token.type == "table_open":
            block = f"```\n{_without_fences(block)}\n```"
        elif token.type == "fence" and token.markup != "```" and token.level == 0:
            block = f"```{token.info.replace('`', '')}\n{_without_fences(token.content).rstrip()}\n```"
        elif token.type == "heading_open" and token.level == 0:
            level = int(token.tag[1])
            title = tokens[index + 1].content
            block = f"{'#' * level} {title}" if level <= 3 else f"**{title}**"
        elif token.type == "hr" and token.level == 0:
            block = "────────"
        elif token.type == "paragraph_open":
            block = _CODE_OR_IMAGE.sub(lambda match: match[1] or "", block)
        else:
            continue
        # Pad with None, so that the line numbers of later tokens stay right.
        lines[first:end] = [block, *[None] * (len(lines[first:end]) - 1)]
    return "\n".join(line for line in lines if line is not None)
