"""Tables on disk give what tables in memory do, and their shards cover them."""

import numpy as np
import pytest

from wikicast.corpus import documents as module
from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.shards import count_shards, shard_rows
from wikicast.corpus.stored import StoredDocuments

TEXTS = [Document(f"d{at}", "é" * (50 - at) * 40, labels=[None, [], ["a", "b"]][at % 3]) for at in range(50)]
VECTORS = [Document(f"d{at}", None, range(at % 4), [at + 1.0] * (at % 4), ["a"]) for at in range(50)]


@pytest.fixture(autouse=True)
def small_row_groups(monkeypatch):
    monkeypatch.setattr(module, "_BATCH_DOCUMENTS", 7)


@pytest.mark.parametrize("given", [TEXTS, VECTORS])
@pytest.mark.parametrize("rows", [range(50), [], [3], [6, 7, 7, 30, 49], [40, 2, 40, 13]])
def test_stored_documents_equal_those_in_memory(given, rows, tmp_path):
    expected, stored = (
        whole.with_feature_names(["x", "y", "z"]).with_groups(np.arange(50) // 2).take(rows)
        for whole in (Documents.from_rows(given), StoredDocuments.spool(given, tmp_path))
    )
    assert not list(tmp_path.iterdir())
    stored.save(tmp_path / "saved.parquet")
    for found in (stored, StoredDocuments.open(tmp_path / "saved.parquet")):
        assert found.in_memory().table.to_pylist() == expected.table.to_pylist()
        for name in ("ids", "texts", "labels", "digests", "content", "feature_names"):
            assert getattr(found, name) == getattr(expected, name), name
        assert found.sizes.tolist() == [
            len(given[row].text) if given is TEXTS else 8 * (row % 4) for row in rows
        ]


@pytest.mark.parametrize("count", [1, 3, 80])
def test_shards_cover_each_row_once(count, tmp_path):
    Documents.from_rows(TEXTS).save(path := tmp_path / "table.parquet")
    shards = [StoredDocuments.open(path, shard_rows(path, f"{at}-of-{count}")) for at in range(count)]
    assert [text for shard in shards for text in shard.texts] == [own.text for own in TEXTS]
    assert [id for shard in shards for id in shard.ids] == [own.id for own in TEXTS]


def test_shards_are_of_equal_work_and_a_small_table_has_none(tmp_path):
    Documents.from_rows(TEXTS).save(path := tmp_path / "table.parquet")
    assert len(shard_rows(path, "0-of-2")) in range(14, 19)  # the long texts come first
    assert (count_shards(path, 100_000), count_shards(path, 55_000)) == (1, 3)
