"""The workflow gets links into the store, since it deletes the outputs of a failed or forced job."""

import os
import shutil
from pathlib import Path

from wikicast.io.files import StrPath


def link(stored: Path, name: StrPath) -> None:
    """Snakemake would write into a linked folder, so a clone's HEAD stands for it."""
    file = stored / "HEAD" if stored.is_dir() else stored
    Path(name).unlink(missing_ok=True)
    Path(name).symlink_to(os.path.relpath(file.resolve(), Path(name).parent.resolve()))


def linked(name: StrPath) -> str:
    """The stored file or clone. An error should name that, since deleting the link mends nothing."""
    file = Path(name).resolve()
    is_clone = file.name == "HEAD" and file.with_name("objects").is_dir()
    return os.path.relpath(file.parent if is_clone else file)


def drop_other_dates(folder: Path) -> None:
    """Clear away the results that were made from other snapshots than the one that `folder` is named for."""
    for other in folder.parent.glob("????-??*"):
        if other != folder:
            shutil.rmtree(other, ignore_errors=True)  # jobs do this side by side
