"""The `sayso` command. Each command imports what it needs when it runs, so that `--help` is quick.

run.py           demo, run, worker, chat and invoke
project.py       init, check and graph
admin.py         the shell's side of the `/sayso` commands, and health, doctor, audit, backup, restore and migrate
documents.py     ingest, search and eval
people.py        forget and history
evaluation.py    the scores of `eval`
rehearsal.py     plays the conversations of `eval`
expectations.py  what is expected of those conversations
importing.py     reads and stores the old chats of `history import`
times.py         reads the usual spellings of a time
input_files.py   reads the files of questions and messages that commands take
shared.py        the options and helpers that the commands share
"""

import logging
import sys
from typing import Any, cast

import typer

from ...config.errors import ConfigError, SaysoError, describe
from ..observability import logs
from . import admin, documents, people, project, run
from .admin import audit

app = typer.Typer(
    help="Support bots for Slack and Discord that cite their sources and wait for a person's approval.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(run.demo, project.init, project.check, run.run, run.worker, run.chat, run.invoke),
    *(project.graph, documents.ingest, documents.search, audit, people.forget),
    *(admin.health, admin.doctor, admin.pending, admin.stats, admin.report, admin.runs, admin.answers),
    *(admin.console, admin.pause, admin.resume, admin.backup, admin.restore),
    admin.migrate,
):
    app.command()(command)
app.command("eval")(documents.evaluate)
app.add_typer(people.history, name="history")


def main() -> None:
    """Run the `sayso` command. A ConfigError exits with 2, and any other SaysoError with 1."""
    is_conversation = sys.argv[1:2] in (["demo"], ["chat"])
    logs.set_up(logging.WARNING if is_conversation else logging.INFO)
    cast(Any, sys.stdout).reconfigure(errors="backslashreplace")  # customers write what a terminal may not encode
    try:
        app()
    except SaysoError as error:
        print(f"Error: {describe(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, ConfigError) else 1)
