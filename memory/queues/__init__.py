"""The inbox and the outbox, which are tables that are worked off in order within each lane.

inbox.py       events, stored before they are acknowledged
outbox.py      messages, stored with the step that produced them
lanes.py       the queries that both share
consumer.py    QueueConsumer: works off one queue in this process
job_worker.py  works off the turns in a worker, through Procrastinate's jobs on PostgreSQL
"""
