"""Settings, their loader, and the errors that every layer shares.

loading/         YAML file → validated settings
schema/          one file for each section of config.yaml
addresses.py     the ids of people, channels and places
platforms.py     the registry of chat platforms
wording.py       every fixed sentence that customers see
languages/       translations of those, example sentences and word lists, in a file for each language
environment.py   `${VAR}` and the `.env` file
textfiles.py     reads the files that users bring
spreadsheets.py  reads CSV as spreadsheets save it
errors.py        the base errors
secrets.py       keeps tokens out of logs and messages
unicode.py       repairs text, and brings its characters into one form
bots/            the ready-made bots that `sayso init` copies
"""

from .errors import ConfigError, LimitExceeded, SaysoError

__all__ = ["ConfigError", "LimitExceeded", "SaysoError"]
