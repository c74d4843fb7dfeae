"""The `sayso` command. Each command imports what it needs, so that `--help` is quick."""

import logging
import sys

import typer

from ...config.errors import ConfigError, SaysoError, describe
from .. import logs
from . import documents, operating, people, projects, records, running

app = typer.Typer(
    help="Support bots for Slack and Discord that cite their sources and wait for a person's approval.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(running.demo, projects.init, projects.check, running.run, running.worker, running.chat, running.invoke),
    *(projects.graph, documents.ingest, documents.search, records.audit, people.forget),
    *(operating.health, operating.doctor, operating.pending, operating.stats, operating.runs, operating.answers),
    *(operating.console, operating.pause, operating.resume, operating.backup, operating.restore),
    operating.migrate,
):
    app.command()(command)
app.command("eval")(documents.evaluate)
app.add_typer(people.history, name="history")


def main() -> None:
    is_conversation = sys.argv[1:2] in (["demo"], ["chat"])
    logs.set_up(logging.WARNING if is_conversation else logging.INFO)
    try:
        app()
    except SaysoError as error:
        print(f"Error: {describe(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, ConfigError) else 1)
