"""Starts, reloads and stops one process: the bot, or a worker.

runtime.py      Runtime: the running bot, and the order in which it starts and stops
shared.py       runs a bot inside another application
standby.py      `sayso run --standby`, which waits and takes over
worker.py       `sayso worker`, which only takes turns
platform.py     one adapter, with the consumers of its three queues
resources.py    opens the database, models, tools and index, and holds the current profile
reload.py       works out the profile for a changed config file
checks.py       finds mistakes in the set-up before anything is opened
memory_jobs.py  computes summaries, embeddings and the index of words in the background
"""
