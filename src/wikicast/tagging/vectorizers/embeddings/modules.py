"""Read how a sentence model is put together, from the files that the sentence-transformers library saves."""

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from wikicast.errors import WikicastError
from wikicast.io.files import read_json
from wikicast.tagging.vectorizers.embeddings.head import (
    ACTIVATIONS,
    POOLINGS,
    DenseLayer,
    EmbeddingLayer,
    LayerNormalization,
    SentenceHead,
    UnitLength,
)

# Older models have a flag for each pooling. This is the order in which their results are concatenated.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# The E5 models were trained with prompts that only their model cards give.
_E5_NAME = re.compile(r"(?i)(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?")
_E5_PROMPTS = {"query": "query: ", "passage": "passage: "}
_EMBEDDING = "sentence_embedding"


class ModelLayout(NamedTuple):
    """Where a sentence model keeps its transformer, and what it does around it."""

    subfolder: str
    head: SentenceHead


class _ModelFiles(NamedTuple):
    """The files of a model in a folder or on Hugging Face."""

    model: str

    def refusal(self, problem: str) -> WikicastError:
        return WikicastError(f"embeddings: '{self.model}' {problem}; name another sentence model")

    def find(self, folder: str, name: str) -> Path | None:
        from transformers.utils import cached_file

        file = str(PurePosixPath(folder, name))
        found = cached_file(self.model, file, _raise_exceptions_for_missing_entries=False)
        return Path(found) if found else None

    def config(self, folder: str, name: str = "config.json") -> Any:
        path = self.find(folder, name)
        return read_json(path) if path else {}

    def weights(self, folder: str) -> dict[str, np.ndarray]:
        from safetensors.torch import load_file

        if not (path := self.find(folder, "model.safetensors")):
            raise self.refusal(f"has no safetensors for its layer {folder}")
        return {name: tensor.float().numpy() for name, tensor in load_file(path).items()}


def _poolings(files: _ModelFiles, config: dict[str, Any]) -> list[str]:
    named = config.get("pooling_mode") or [name for flag, name in _POOLING_FLAGS.items() if config.get(flag)]
    names = [named] if isinstance(named, str) else named or ["mean"]
    for name in names:
        if name not in POOLINGS:
            raise files.refusal(f"uses the pooling '{name}', which wikicast does not have")
    return names


def _dense_layer(files: _ModelFiles, folder: str) -> DenseLayer:
    config, weights = files.config(folder), files.weights(folder)
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in ACTIVATIONS:
        raise files.refusal(f"uses the activation {activation}, which wikicast does not have")
    ends = {config.get(key) or _EMBEDDING for key in ("module_input_name", "module_output_name")}
    if config.get("use_residual") or ends != {_EMBEDDING}:
        raise files.refusal(f"has a kind of dense layer, {folder}, that wikicast does not have")
    weight = weights["linear.weight"]
    return DenseLayer(weight, weights.get("linear.bias", np.zeros(len(weight), np.float32)), activation)


def _layer(files: _ModelFiles, kind: str, folder: str) -> EmbeddingLayer:
    if kind == "Dense":
        return _dense_layer(files, folder)
    if kind == "LayerNorm":
        weights = files.weights(folder)
        return LayerNormalization(weights["norm.weight"], weights["norm.bias"])
    if kind == "Normalize":
        return UnitLength()
    raise files.refusal(f"has the module {kind}, which wikicast does not run")


def _with_prompts(files: _ModelFiles, head: SentenceHead) -> SentenceHead:
    """Take the model's prompts for documents and for queries, or else its default prompt for both."""
    config = files.config("", "config_sentence_transformers.json")
    if (kind := config.get("model_type", "SentenceTransformer")) != "SentenceTransformer":
        raise files.refusal(f"is a {kind}, which gives no sentence embeddings")
    prompts = {name: prompt for name, prompt in (config.get("prompts") or {}).items() if prompt}
    if not prompts and _E5_NAME.fullmatch(Path(files.model).name):
        prompts = _E5_PROMPTS
    default = prompts.get(config.get("default_prompt_name"), "")
    for_documents = (prompts[name] for name in ("document", "passage", "corpus") if name in prompts)
    return replace(
        head, document_prompt=next(for_documents, default), query_prompt=prompts.get("query", default)
    )


def _kind_of(module: dict[str, Any]) -> str:
    """Return the class of one of the library's own modules, and the full name of any other."""
    name = module["type"]
    return name.rpartition(".")[2] if name.startswith("sentence_transformers.") else name


def read_layout(model: str) -> ModelLayout:
    """Read a model's modules, or refuse one that wikicast would not run as its makers do.

    A plain transformer gets mean pooling, or the last token's state if it reads only from left to right.
    """
    files = _ModelFiles(model)
    listed = [(_kind_of(module), module["path"]) for module in files.config("", "modules.json")]
    modules = [(kind, folder) for kind, folder in listed if kind != "Dropout"]
    modules = modules or [("Transformer", ""), ("Pooling", "1_Pooling")]
    kinds, folders = zip(*modules, strict=True)
    if kinds[:2] != ("Transformer", "Pooling"):
        raise files.refusal(f"is made of {', '.join(kinds)}, and not of a transformer followed by pooling")

    pooling = files.config(folders[1])
    architectures = files.config(folders[0]).get("architectures") or ()
    if not pooling and any(name.endswith("ForCausalLM") for name in architectures):
        pooling = {"pooling_mode": "lasttoken"}
    if not pooling and any(name.endswith("ForSequenceClassification") for name in architectures):
        raise files.refusal("is a classifier or a cross-encoder, which gives no sentence embeddings")
    head = SentenceHead(
        poolings=_poolings(files, pooling),
        layers=[_layer(files, kind, folder) for kind, folder in modules[2:]],
        lowercase=files.config(folders[0], "sentence_bert_config.json").get("do_lower_case", False),
        pools_prompt=pooling.get("include_prompt", True),
    )
    return ModelLayout(folders[0], _with_prompts(files, head))
