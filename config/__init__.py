"""Settings, their loader, and the errors that every layer shares.

loading/        YAML file → validated settings
schema/         one file for each section of config.yaml
addresses.py    the ids of people, channels and places
platforms.py    the registry of chat platforms
wording.py      every fixed sentence that customers see
languages/      translations of those, example sentences and word lists, in a file for each language
environment.py  `${VAR}` and the `.env` file
textfiles.py    reads the files that users bring
errors.py       the base errors
secrets.py      keeps tokens out of logs and messages
unicode.py      repairs text that cannot be stored as UTF-8
bots/           the ready-made bots that `sayso init` copies
"""

from .errors import ConfigError, LimitExceeded, SaysoError

__all__ = ["ConfigError", "LimitExceeded", "SaysoError"]
