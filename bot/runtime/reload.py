"""`/sayso reload`: works out the profile that a running bot takes from its changed config file."""

from ...config.errors import SaysoError, describe
from ...config.schema.settings import Settings
from ..profile import RELOADABLE, Profile
from . import checks

RELOADED_KEY = "reloaded"  # the key for the time of the latest reload, by which workers know to reload too
_PYTHON_NOT_RELOADED = "Python files are read only at a restart."


def reloaded(profile: Profile, needs_documents: bool) -> tuple[Profile, str]:
    """Read the config file again. Returns the new profile and a report for the admin, or raises for a mistake."""
    if profile.read_again is None:
        raise SaysoError("This bot was built in Python, and has no config file to read.")
    try:
        fresh = profile.read_again()
        checks.check(fresh, needs_documents)
        return profile.reloaded_from(fresh), _report(profile.settings, fresh.settings)
    except SaysoError as error:
        problem = f"Nothing was changed, and the old config keeps running. {describe(error)}"
        raise SaysoError(f"{problem}\n{_PYTHON_NOT_RELOADED}") from None


def _report(old: Settings, new: Settings) -> str:
    changed = [key for key in Settings.model_fields if getattr(old, key) != getattr(new, key)]
    applied = ["the agent or graph", "tools", "hooks", *(key for key in changed if key in RELOADABLE)]
    in_need_of_restart = [key for key in changed if key not in RELOADABLE]
    if old.staff.webhook != new.staff.webhook:
        in_need_of_restart.append("staff.webhook")
    lines = [f"Reloaded: {', '.join(applied)}."]
    if in_need_of_restart:
        lines.append(f"Changed, and in need of a restart: {', '.join(in_need_of_restart)}.")
    return "\n".join([*lines, _PYTHON_NOT_RELOADED])
