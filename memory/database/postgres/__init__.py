"""What a bot needs on PostgreSQL. It is the extra `postgres`, and is imported only when `database` is set."""

from importlib.util import find_spec

from ....config.errors import ConfigError

if not (find_spec("psycopg") and find_spec("procrastinate")):
    raise ConfigError('PostgreSQL needs the extra "postgres". In sayso\'s folder, run: pip install ".[postgres]"')
