"""Find the files that a corpus's settings name. The workflow's DAG needs this, so it imports little."""

import glob
import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from wikicast.corpus.settings import CorpusSettings, exclusion_file, mulan_labels
from wikicast.errors import WikicastError
from wikicast.io.files import StrPath
from wikicast.io.remote.addresses import wiki_of

# In order of preference, where files differ only in their ending.
LABEL_FILE_ENDINGS = (".tsv", ".key")
FULL_TEXT_ENDINGS = (".txt", ".md", ".html", ".htm", ".xhtml", ".pdf")
_MAX_JSON_OBJECT_BYTES = 2**26


def split_ending(path: Path) -> tuple[Path, str]:
    """Split a path into its stem and its lower-case ending, ignoring a compression ending such as .gz."""
    if re.fullmatch(r"(?i)\.(gz|bz2|xz|zst|7z|zip)", path.suffix) and Path(path.stem).suffix:
        path = path.with_suffix("")
    return (path.with_suffix(""), path.suffix.lower()) if path.suffix else (path, "")


def _entries(folder: Path, excluded: Collection[Path]) -> list[Path]:
    """List a folder by name, without hidden entries, Office's lock files and the `excluded` real paths."""
    visible = (entry for entry in folder.iterdir() if not entry.name.startswith((".", "~$")))
    return sorted(entry for entry in visible if not excluded or entry.resolve() not in excluded)


def files_in(path: StrPath, excluded: Collection[StrPath] = ()) -> list[Path]:
    """List the files in a folder and its subfolders by name, or return a file as a list of one.

    Hidden entries and the `excluded` files and folders are left out. Links are followed, but each folder
    is listed once.
    """
    left_out = {Path(other).resolve() for other in excluded}
    visited: set[Path] = set()

    def walk(entry: Path) -> Iterator[Path]:
        if not entry.is_dir():
            yield entry
        elif (real := entry.resolve()) not in visited:
            visited.add(real)
            for child in _entries(entry, left_out):
                yield from walk(child)

    return list(walk(Path(path)))


def _named_inputs(corpus: CorpusSettings) -> list[Path]:
    """Return the real paths of the corpus's inputs other than `train`."""
    named = corpus.predict, corpus.vocabulary, corpus.label_names, corpus.feedback, exclusion_file(corpus)
    return [Path(path).expanduser().resolve() for path in named if path]


def inputs_within(corpus: CorpusSettings, folders: Sequence[StrPath]) -> list[str]:
    """Return the corpus's other inputs that lie inside `folders`, which a reader of those must leave out."""
    roots = {Path(folder).resolve() for folder in folders}
    others = [*_named_inputs(corpus), *(Path(path).expanduser().resolve() for path in corpus.train)]
    return sorted({str(path) for path in others if path not in roots and not roots.isdisjoint(path.parents)})


def _is_one_object(file: Path) -> bool:
    try:
        return file.stat().st_size < _MAX_JSON_OBJECT_BYTES and isinstance(
            json.loads(file.read_bytes()), dict
        )
    except (ValueError, RecursionError):
        return False


def _are_full_texts(files: Sequence[Path]) -> bool:
    """Return whether these files are a document each, with their labels as Annif lays them out."""
    names = list(map(split_ending, files))
    labelled = {stem for stem, ending in names if ending in LABEL_FILE_ENDINGS}
    objects = [file for file in files if file.suffix.lower() == ".json"]
    return any(ending in FULL_TEXT_ENDINGS and stem in labelled for stem, ending in names) or (
        2 * len(objects) > len(files) and _is_one_object(objects[0])
    )


def _training_sources(path: Path, excluded: Collection[Path]) -> list[Path]:
    """List the files of documents under `path`. A folder of full texts is one source, and is not expanded."""
    if not path.is_dir():
        return [path]
    files = files_in(path, excluded)
    top_level = [file for file in files if file.parent == path]
    has_no_tables = all(split_ending(file)[1] in FULL_TEXT_ENDINGS for file in top_level)
    if _are_full_texts(top_level) or (has_no_tables and _are_full_texts(files)):
        return [path]
    children = dict.fromkeys(path / file.relative_to(path).parts[0] for file in files)
    return [source for child in children for source in _training_sources(child, {*excluded, path.resolve()})]


def train_paths(corpus: CorpusSettings, exported: Sequence[StrPath] = ()) -> list[Path]:
    """List each training file, or folder of full texts, once.

    Folders and globs are expanded, without the corpus's other inputs such as `predict`. `exported` has the
    downloaded files that stand for wikimedia:NAME.
    """
    excluded = set(_named_inputs(corpus))
    paths: dict[Path, Path] = {}
    for location in corpus.train:
        path = Path(location).expanduser()
        if wiki_of(location):
            found = list(map(Path, exported))
        elif path.is_dir():
            found = _without_label_lists(_training_sources(path, excluded), corpus, location)
        elif not path.exists() and glob.has_magic(location):
            found = _without_label_lists(_glob_sources(str(path), excluded), corpus, location)
        else:
            found = [path]
        for source in found:
            paths.setdefault(source.resolve(), source)
    return list(paths.values())


def _glob_sources(pattern: str, excluded: set[Path]) -> list[Path]:
    matches = list(map(Path, sorted(glob.glob(pattern, recursive=True))))  # noqa: PTH207 (may be absolute)
    # A matched folder is expanded, and `**` also matches what is inside it.
    folders = {match for match in matches if match.is_dir()}
    return [
        source
        for match in matches
        if folders.isdisjoint(match.parents) and match.resolve() not in excluded
        for source in _training_sources(match, excluded)
    ]


def _without_label_lists(sources: list[Path], corpus: CorpusSettings, location: str) -> list[Path]:
    """Leave out Mulan's XML lists of labels, and refuse a location with nothing else."""
    label_lists = {file.resolve() for source in sources for file in mulan_labels(source, corpus)}
    if not (kept := [source for source in sources if source.resolve() not in label_lists]):
        raise WikicastError(f"{location}: no file of documents is there; correct `train`")
    return kept
