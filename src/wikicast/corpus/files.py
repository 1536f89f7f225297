"""Which files a corpus's settings name. The DAG is built from this, so it imports little."""

import glob
import json
from collections.abc import Sequence
from pathlib import Path

from wikicast.corpus.settings import CorpusSettings, exclusion_file, mulan_labels
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.remote.addresses import wiki_of

SUBJECT_ENDINGS = (".tsv", ".key")


def files_in(path: StrPath) -> list[Path]:
    """A file, or those directly in a folder that are not hidden."""
    if not Path(path).is_dir():
        return [Path(path)]
    return sorted(file for file in Path(path).iterdir() if file.is_file() and file.name[0] not in ".~")


def _is_one_object(file: Path) -> bool:
    try:
        return file.stat().st_size < 2**26 and isinstance(json.loads(file.read_bytes()), dict)
    except ValueError:
        return False


def _holds_full_texts(files: list[Path]) -> bool:
    """As Annif has them: a file for each document."""
    subjects = {file.stem for file in files if file.suffix.lower() in SUBJECT_ENDINGS}
    objects = [file for file in files if file.suffix.lower() == ".json"]
    return any(file.suffix.lower() == ".txt" and file.stem in subjects for file in files) or (
        2 * len(objects) > len(files) and _is_one_object(objects[0])
    )


def train_paths(corpus: CorpusSettings, exported: Sequence[StrPath] = ()) -> list[Path]:
    """Each file, or folder of full texts, once. A folder or a glob passes over the corpus's other files.

    `exported` stands for wikimedia:NAME.
    """
    named = corpus.predict, corpus.vocabulary, corpus.label_names, corpus.feedback, exclusion_file(corpus)
    paths: dict[Path, Path] = {}
    for location in corpus.train:
        if wiki_of(location):
            paths |= {Path(file).resolve(): Path(file) for file in exported}
            continue
        path = Path(location).expanduser()
        if path.is_dir() and not _holds_full_texts(inside := files_in(path)):
            found = inside
        elif not path.exists() and glob.has_magic(location):
            matches = map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207 (may be absolute)
            found = [match for match in matches if match.is_file()]
        else:
            paths.setdefault(path.resolve(), path)
            continue
        lists = (own for file in found for own in mulan_labels(file, corpus))
        others = {Path(other).resolve() for other in (*named, *lists) if other}
        if not (found := [file for file in found if file.resolve() not in others]):
            raise WikicastError(f"{location}: no file of documents is there; correct `train`")
        for file in found:
            paths.setdefault(file.resolve(), file)
    return list(paths.values())
