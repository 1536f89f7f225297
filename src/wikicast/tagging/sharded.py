"""Tag one shard of a saved document table, exactly as the whole table would be tagged."""

from collections.abc import Iterator
from itertools import islice

import pyarrow.parquet as pq

from wikicast.corpus.stored import StoredDocuments
from wikicast.io.files import StrPath
from wikicast.tagging.model import TaggingModel
from wikicast.tagging.outputs import TaggedDocument


def tag_rows(
    model: TaggingModel, table: StrPath, rows: range, explain: bool, rankings: list[list[str]]
) -> Iterator[TaggedDocument]:
    """Tag a range of rows, and append the `rankings` of the labelled ones.

    The rows on either side are read too, since a model's tags may depend on a document's neighbours.
    """
    start = max(rows.start - model.context_size, 0)
    wider = range(start, min(rows.stop + model.context_size, pq.read_metadata(table).num_rows))
    documents = StoredDocuments.open(table, wider)
    # The model ranks only labelled documents, and the neighbours' rankings belong to other shards.
    labels = [own if row in rows else None for row, own in zip(wider, documents.labels, strict=True)]
    tags = model.tag(documents.with_labels(labels).split(), explain, rankings=rankings)
    return islice(tags, rows.start - start, rows.stop - start)
