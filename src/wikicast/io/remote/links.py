"""Symbolic links to stored downloads. Rules output these, since Snakemake deletes a failed job's outputs."""

import os
import shutil
from pathlib import Path

from wikicast.io.files import StrPath


def link(stored: Path, name: StrPath) -> None:
    """Link `name` to a stored file, or a clone's HEAD: Snakemake would write into a linked folder."""
    file = stored / "HEAD" if stored.is_dir() else stored
    Path(name).unlink(missing_ok=True)
    Path(name).symlink_to(os.path.relpath(file.resolve(), Path(name).parent.resolve()))


def linked(name: StrPath) -> str:
    """Resolve a link to the stored file or clone, which is what an error should name."""
    file = Path(name).resolve()
    is_clone = file.name == "HEAD" and file.with_name("objects").is_dir()
    return os.path.relpath(file.parent if is_clone else file)


def drop_other_dates(folder: Path) -> None:
    """Delete the results made from snapshots other than the one that `folder` is named for."""
    for other in folder.parent.glob("????-??*"):
        if other != folder:
            shutil.rmtree(other, ignore_errors=True)  # jobs do this side by side
