"""Works out whom an operator means in a shell, where an id may come without its platform."""

from collections.abc import Collection

from ...config.addresses import as_person_id, platform_of_bare, without_mention
from ...config.errors import ConfigError
from ...config.schema.settings import Settings


def for_import(typed: str, settings: Settings) -> str:
    """Return the full id for a person who is named in a JSON Lines file.

    A bare id in the shape of a platform's belongs to that platform, which the bot must have. Any other is local.
    """
    typed = typed.strip()
    if ":" in typed:
        return as_person_id(typed, "")
    platform = platform_of_bare(typed)
    if platform and platform not in settings.adapters:
        raise ConfigError(f'the user "{typed}" has no platform. Write {platform}:{typed}, or else local:{typed}.')
    return f"{platform or 'local'}:{typed}"


def among_known(typed: str, known: Collection[str]) -> str:
    """Return the full id for a bare one. Raises ConfigError unless it matches exactly one of the `known` people."""
    typed = without_mention(typed)
    matches = sorted(one for one in known if one.partition(":")[2].casefold() == typed.casefold())
    matches = [one for one in matches if not one.startswith("shell:")]
    if len(matches) > 1:
        raise ConfigError(f'"{typed}" could be {" or ".join(matches)}. Give one of those.')
    if not matches:
        platform = platform_of_bare(typed)
        example = f"{platform}:{typed}" if platform else "slack:U0123ABC"
        raise ConfigError(
            f'nobody is stored under the id "{typed}". Give a full id, such as {example}, and not a name.'
        )
    return matches[0]
