"""The way in: an adapter's event becomes an inbox row.

receiver.py        EventReceiver, which adapters call. It filters, masks and stores each event.
backfill.py        fetches the messages that were written while the bot was not listening
typed_commands.py  runs a command that comes as a message, such as "forget me"
waits.py           which feature handles each button and each deadline
"""
