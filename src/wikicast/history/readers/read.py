"""Choosing a source's reader by its content. A new kind of file needs one reader and one branch here."""

import re
from functools import partial
from pathlib import Path

from wikicast.errors import WikicastError
from wikicast.history.parts import writing_part
from wikicast.history.readers import table, wikimedia_tsv
from wikicast.history.readers.git import read_repository
from wikicast.history.settings import ReadOptions
from wikicast.history.sources import Role, is_repository
from wikicast.io.files import StrPath
from wikicast.io.streams import open_binary
from wikicast.io.table_grids import is_workbook
from wikicast.io.tables import read_table

TABLE_BATCH_ROWS = 100_000
_XML = re.compile(rb"[\xef\xbb\xbf\xfe\xff\s]*<(\?xml|!--|!doctype|(\w+:)?mediawiki|html)", re.IGNORECASE)
_CONTEST_COMMENTS = re.compile(rb"(\xef\xbb\xbf)?revision_id\tcomment\r?\n")


def _start(path: StrPath) -> bytes:
    if is_workbook(path):
        return b""
    with open_binary(path) as stream:
        return stream.read(4096)


def read_source(
    path: StrPath, folder: StrPath, role: Role, options: ReadOptions, location: str | None = None
) -> None:
    """Read one local file or repository into the part `folder`. `location` is where it was fetched from."""
    with writing_part(folder, str(path)) as part:
        part.metadata.location = location
        if role == "edits" and is_repository(Path(path)):
            read_repository(path, part, co_authors=options.co_authors)
        elif not Path(path).is_file():
            raise WikicastError(f"{path}: no file matches; check the path, which starts from {Path.cwd()}")
        elif _XML.match((start := _start(path)).replace(b"\0", b"")):
            from wikicast.history.readers.dump import read_dump

            read_dump(path, part, role)
        elif wikimedia_tsv.FIRST_LINE.match(start):
            wikimedia_tsv.read_wikimedia_tsv(path, part, role)
        elif role == "edits" and _CONTEST_COMMENTS.match(start):
            table.read_contest_comments(path, part)
        else:
            read = table.read_edits if role == "edits" else table.read_blocks
            read(
                partial(read_table, path, batch_rows=TABLE_BATCH_ROWS, encoding=options.encoding),
                part,
                options,
            )
