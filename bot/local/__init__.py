"""Talks to a running bot from inside its process.

session.py   LocalSession: sends messages and presses buttons, for the terminal, tests, `invoke` and the playground
terminal.py  reads the lines of `sayso chat` and `sayso demo`
"""
