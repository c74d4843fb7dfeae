"""Opens data that an older version wrote: a backup first, and then the migrations."""

import logging
import tempfile
from pathlib import Path

from ...config.errors import SaysoError
from . import migrations
from .backend import Backend
from .sqlite import FILE

log = logging.getLogger(__name__)


def bring_up_to_date(backend: Backend, data_dir: Path) -> None:
    """Migrate the database to the newest format, if it is behind. Existing data is backed up first."""
    found = migrations.format_of(backend.connection)
    if found == migrations.newest():
        return
    if found:
        if backend.is_used_by_older_version():
            raise SaysoError(f"An older sayso is running on this data (format {found}). Stop it, and try again.")
        folder = Path(tempfile.mkdtemp(prefix=f"backup-{found}-", dir=data_dir))
        unfinished = folder / UNFINISHED
        backend.back_up(unfinished)
        unfinished.rename(folder / FILE)
        log.warning(
            "Migrating the data from format %s to %s. A backup is in %s. Delete that when you are sure.",
            found,
            migrations.newest(),
            folder,
        )
    backend.migrate()


UNFINISHED = "unfinished"  # the name of a backup that is being written before a migration
