"""Sentence vectors: their cache, their learners, and with the extra `embeddings`, real networks."""

import json

import numpy as np
import pytest
from sklearn.preprocessing import normalize
from support import snakemake
from tagging_support import matrix, require_embeddings, simulated

from wikicast import Tagger
from wikicast.errors import WikicastError
from wikicast.io import storage
from wikicast.tagging.models.base import LearningTask
from wikicast.tagging.models.sentences import fit_sentence_names, fit_sentence_neighbours
from wikicast.tagging.outputs import read_tags
from wikicast.tagging.plan import EncoderPlan
from wikicast.tagging.vectorizers.embeddings.batches import EmbeddingTable, encode_batch
from wikicast.tagging.vectorizers.embeddings.encoder import SentenceEncoder, fetch_encoder
from wikicast.tagging.vectorizers.embeddings.head import SentenceHead
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings


def test_a_text_is_encoded_once_for_each_encoder(tmp_path, monkeypatch):
    asked = []

    def encode(self, texts, as_queries=False):
        asked.extend(text + "?" * as_queries for text in texts)
        vectors = [[len(text) + 100 * as_queries, self.max_tokens] for text in texts]
        return QuantizedEmbeddings(np.array(vectors, np.int16))

    def run(texts, tokens, prompt=""):
        asked.clear()
        encoder = SentenceEncoder(
            "", {}, np.zeros(1, np.uint8), tokens, head=SentenceHead(query_prompt=prompt)
        )
        parts = [
            encode_batch(encoder, texts, queries=["a"], batch=at, n_batches=4, cache=tmp_path / f"{at}.npz")
            for at in range(4)
        ]
        assert EmbeddingTable.joined(parts).lookup(texts).values.tolist() == [
            [len(text), tokens] for text in texts
        ]
        assert EmbeddingTable.joined(parts).lookup(["a"], as_queries=True).values.tolist() == [[101, tokens]]
        return sorted(asked)

    monkeypatch.setattr(SentenceEncoder, "encode", encode)
    assert run(["a", "bb", "a", ""], 8) == ["", "a", "a?", "bb"]
    assert run(["ccc", "bb", "a"], 8) == ["ccc"]
    assert run(["a"], 9) == ["a", "a?"]
    assert run(["a"], 9, "query: ") == ["a", "a?"]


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


def write_model(folder, modules=(), pooling=None, settings=None):
    """Save a tiny random BERT as sentence-transformers does. Each of `modules` is a type and its config."""
    import torch
    from safetensors.torch import save_file
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "find", "text", "wind", "power", "poetry"]
    BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    listed = [{"path": "", "type": "sentence_transformers.models.Transformer"}]
    for at, (kind, config) in enumerate([("Pooling", pooling or {}), *modules], 1):
        listed.append({"path": f"{at}_{kind}", "type": f"sentence_transformers.models.{kind}"})
        (folder / f"{at}_{kind}").mkdir()
        (folder / f"{at}_{kind}/config.json").write_text(json.dumps(config))
        if kind == "Dense":
            layer = torch.nn.ModuleDict({"linear": torch.nn.Linear(config["in_features"], 8)})
            save_file(layer.state_dict(), folder / f"{at}_{kind}/model.safetensors")
    (folder / "modules.json").write_text(json.dumps(listed))
    (folder / "config_sentence_transformers.json").write_text(json.dumps(settings or {}))
    return EncoderPlan(str(folder), 16)


@pytest.mark.slow
def test_a_model_gets_its_own_prompts_pooling_and_layers(extra, tmp_path):
    import torch
    from safetensors.torch import load_file
    from transformers import AutoModel, AutoTokenizer

    pooling = {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True, "include_prompt": False}
    dense = {"in_features": 64, "activation_function": "torch.nn.modules.activation.Tanh"}
    prompts = {"prompts": {"query": "find text ", "document": "text "}}
    plan = write_model(tmp_path, [("Normalize", {}), ("Dense", dense)], pooling, prompts)
    storage.save(tmp_path / "encoder.npz", fetch_encoder(plan))
    encoder, layer = storage.load(tmp_path / "encoder.npz"), load_file(tmp_path / "3_Dense/model.safetensors")
    model, tokenizer = AutoModel.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    for as_queries, prompt in ((True, "find text "), (False, "text ")):
        with torch.inference_mode():
            states = model(**tokenizer(prompt + "wind power", return_tensors="pt"))[0][0, -3:]
            pooled = torch.cat([states.amax(0), states.mean(0)])
            exact = torch.tanh(layer["linear.weight"] @ (pooled / pooled.norm()) + layer["linear.bias"])
        found = encoder.encode(["poetry", "wind power"], as_queries)
        assert found.cosines(QuantizedEmbeddings.of(exact[None].numpy()))[1, 0] > 0.9995


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"modules": [("LSTM", {})]}, "the module LSTM"),
        ({"modules": [("Dense", {"in_features": 32, "use_residual": True})]}, "a kind of dense layer"),
        ({"modules": [("Dense", {"in_features": 32, "activation_function": "a.Mish"})]}, "activation Mish"),
        ({"pooling": {"pooling_mode": "attention"}}, "pooling 'attention'"),
        ({"settings": {"model_type": "SparseEncoder"}}, "is a SparseEncoder"),
    ],
)
def test_a_model_that_would_run_wrongly_is_refused(extra, tmp_path, parts, cause):
    with pytest.raises(WikicastError, match=cause):
        fetch_encoder(write_model(tmp_path, **parts))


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
