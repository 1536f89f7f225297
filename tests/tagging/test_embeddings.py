"""Sentence vectors: their cache, their learners, and with the extra `embeddings`, real networks."""

import json

import numpy as np
import pytest
from sklearn.preprocessing import normalize
from support import snakemake
from tagging_support import matrix, require_embeddings, simulated

from wikicast import Tagger
from wikicast.errors import WikicastError
from wikicast.tagging.models.base import LearningTask
from wikicast.tagging.models.sentences import fit_sentence_names, fit_sentence_neighbours
from wikicast.tagging.outputs import read_tags
from wikicast.tagging.plan import EncoderPlan
from wikicast.tagging.vectorizers.embeddings.batches import EmbeddingTable, encode_batch
from wikicast.tagging.vectorizers.embeddings.encoder import SentenceEncoder, fetch_encoder
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings


def test_a_text_is_encoded_once_for_each_encoder(tmp_path, monkeypatch):
    asked = []

    def encode(self, texts):
        asked.extend(texts)
        return QuantizedEmbeddings(np.array([[len(text), self.max_tokens] for text in texts], np.int16))

    def run(texts, tokens):
        asked.clear()
        encoder = SentenceEncoder("", {}, np.zeros(1, np.uint8), tokens, False)
        parts = [
            encode_batch(encoder, texts, batch=at, n_batches=4, cache=tmp_path / f"{at}.npz")
            for at in range(4)
        ]
        assert EmbeddingTable.joined(parts).lookup(texts).values.tolist() == [
            [len(text), tokens] for text in texts
        ]
        return sorted(asked)

    monkeypatch.setattr(SentenceEncoder, "encode", encode)
    assert run(["a", "bb", "a", ""], 8) == ["", "a", "bb"]
    assert run(["ccc", "bb", "a"], 8) == ["ccc"]
    assert run(["a"], 9) == ["a"]


def test_names_are_found_in_a_space_that_is_turned_against_the_texts():
    random = np.random.default_rng(0)
    names, turn = normalize(random.normal(size=(80, 16))), np.linalg.qr(random.normal(size=(16, 16)))[0]
    said, class_of = names @ turn, np.arange(300) % 60
    task = LearningTask(
        matrix(said[class_of]), matrix(np.eye(60)[class_of]), np.ones(300), 0, QuantizedEmbeddings.of(names)
    )
    unseen = fit_sentence_names(task, ridge=0.1, skip_weight=0.1).rank(matrix(said[60:]), 1)
    assert unseen.labels[:, 0].tolist() == list(range(60, 80))
    seen = fit_sentence_neighbours(task, count=10, sharpness=20).rank(matrix(said[:60]), 1)
    assert seen.labels[:, 0].tolist() == list(range(60))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("wikicast.tagging.vectorizers.embeddings.encoder.find_spec", lambda name: None)
    with pytest.raises(WikicastError, match="extra 'embeddings'"):
        fetch_encoder(EncoderPlan("any", 8))


@pytest.fixture
def extra():
    require_embeddings()


@pytest.mark.slow
def test_a_real_model_agrees_with_its_float_form_in_any_batch(extra):
    import torch
    from transformers import AutoModel, AutoTokenizer

    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    texts = ["Wind power", "Windenergie", "Medieval poetry", "", "The history of the railway. " * 30]
    encoder = fetch_encoder(EncoderPlan(name, 48))
    found = encoder.encode(texts)
    assert (found.values == np.vstack([encoder.encode([text]).values for text in texts])).all()
    assert found.cosines(found)[0, 1] > 0.8 > 0.4 > found.cosines(found)[0, 2]
    model, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    with torch.inference_mode():
        given = (tokenizer(text, truncation=True, max_length=48, return_tensors="pt") for text in texts)
        exact = np.vstack([model(**own)[0].mean(dim=1).numpy() for own in given])
    assert np.diag(found.cosines(QuantizedEmbeddings.of(exact))).min() > 0.99


@pytest.mark.slow
def test_a_folders_own_code_is_never_run(extra, tmp_path):
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(WikicastError, match="no code of its own"):
        fetch_encoder(EncoderPlan(str(tmp_path), 8))
    assert not (tmp_path / "ran").exists()


def test_the_workflow_equals_the_class_and_its_model_needs_no_folder(extra, tmp_path):
    from transformers import BertConfig, BertModel, BertTokenizer

    documents, folder = simulated(120), tmp_path / "sentence model"
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted(set(" ".join(documents.texts).lower().split())),
    ]
    BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    rows = documents.table.select(["id", "text", "labels"]).to_pylist()
    (tmp_path / "all.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    settings = {"embeddings": str(folder), "fast": True, "selection_restarts": 0}
    snakemake(tmp_path, {"corpora": {"c": {"train": "all.jsonl", "predict": "all.jsonl"} | settings}}, "tag")
    trained = Tagger(**settings | {"embeddings": folder}).fit(documents.texts, documents.labels)
    folder.rename(tmp_path / "gone")
    loaded = Tagger(tmp_path / "results/tags/c/model")
    assert "sentences" in loaded.model_.vectorizers
    written = [one.labels for one in read_tags(tmp_path / "results/tags/c/tags.jsonl")]
    assert trained.tag(documents.texts) == loaded.tag(documents.texts)
    assert [one.labels for one in loaded.tag(documents.texts)] == written
