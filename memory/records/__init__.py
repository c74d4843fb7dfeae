"""One file of queries for each table. A file's name is its table's, unless one is given in brackets.

runs.py             runs and their checkpoints
approvals.py        requests for approval
approval_search.py  finds requests by customer, approver, action and date
asks.py             the questions and confirmations that runs have put to customers
handovers.py        conversations that have been passed to staff
audit.py            who asked for what, who pressed what, and what came of it
saved_answers.py    answers that staff have saved (answers)
proposals.py        answers that are proposed to staff
document_sets.py    how the last reading of each set of documents went
flags.py            pauses, blocks and the notice (switches)
usage.py            tokens, rate limits and cached answers (usage, admissions, cached_answers)
report_facts.py     what the reports count, also of erased runs and hand-overs
daily_stats.py      counts for each day (tallies)
sessions.py         `ctx.session`
facts.py            lasting facts about people
logins.py           the console's login links and sessions
failures.py         recent failures, for health
tombstones.py       what has been erased, as hashes
"""
