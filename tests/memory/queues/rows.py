"""Rows for a queue. The outbox stands for both tables, and a name such as `a2` is the second row of lane `a`."""

from sayso.memory import Outgoing
from sayso.memory.database.signals import queue_name
from sayso.memory.queues import outbox

QUEUE = queue_name("local:a", "letters")


async def add(database, *names, platform="local"):
    """Returns their ids, by name."""

    def post(connection):
        for name in names:
            outbox.post(connection, f"{platform}:{name[0]}", Outgoing(text=name), outbox.NOBODY, None, name)
        return {name: outbox.find(connection, name).id for name in names}

    return await database.write(post)


async def finish(database, row_id):
    await database.write(outbox.record, row_id, [], "sent")
