"""What staff and operators do. Each command is written once, for the chat, the shell and the console.

commands.py            every `/sayso` command. Add a new one here.
dispatch.py            runs a command: the role check and the audit record
people.py              works out whom a bare id means

What the commands do:

controls.py            pause, block, notice, retry, and the console's login link
own_data.py            memory and reset
listings.py            pending, runs and stats
why.py                 why and retract
run_trace.py           a run's path, passages and calls, for `why` and the console
saved_answer_edits.py  lists and changes the saved answers
proposed_answers.py    lists, accepts and dismisses the answers that are proposed to staff
cases.py               works on a hand-over from the console
export.py              all that is kept of one person
reindex.py             opens the index, and keeps it in step with the documents
forget.py              decides what an erasure ends, and what it has to wait for
eraser.py              carries an erasure through to copies and to the disk, and applies `retention`

Only in a shell:

doctor.py              finds why a bot is silent
model_trial.py         has each model make a real tool call, for `doctor`
audit_export.py        the audit record as text or CSV
backup.py              backup and restore
carry_over.py          what a restore keeps of the data that it replaces
migrate.py             moves the data from SQLite to PostgreSQL
"""
