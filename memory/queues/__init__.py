"""The inbox and the outbox, which are tables whose rows are processed in order within each lane.

inbox.py       events, stored before they are acknowledged
outbox.py      messages, stored with the step that produced them
lanes.py       the queries that both share
consumer.py    QueueConsumer: processes one queue in this process
job_worker.py  runs the turns in a worker, through Procrastinate's jobs on PostgreSQL
"""
