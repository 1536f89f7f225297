"""Load a pretrained sentence model, and turn documents into its embeddings."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.errors import WikicastError
from wikicast.io.files import read_json
from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.plan import EncoderPlan
from wikicast.tagging.vectorizers.embeddings.quantized import QuantizedEmbeddings

if TYPE_CHECKING:
    from wikicast.tagging.vectorizers.embeddings.transformer import QuantizedTransformer


@storable("Encoder")
class SentenceEncoder:
    """A sentence model with all its weights, so that a saved tagger needs no download."""

    config: str  # the JSON of its Hugging Face configuration
    weights: Mapping[str, np.ndarray]  # float16
    tokenizer: np.ndarray  # the bytes of its JSON
    max_tokens: int = field(metadata={"stored_as": "tokens"})
    cls_pooling: bool = field(metadata={"stored_as": "first_token"})  # otherwise mean pooling

    @cached_property
    def _transformer(self) -> "QuantizedTransformer":
        _require_extra()
        from wikicast.tagging.vectorizers.embeddings.transformer import QuantizedTransformer

        return QuantizedTransformer(
            self.config, self.weights, self.tokenizer.tobytes().decode(), self.max_tokens
        )

    def encode(self, texts: Sequence[str]) -> QuantizedEmbeddings:
        """Embed each text."""
        return QuantizedEmbeddings.of(self._transformer.encode(texts, self.cls_pooling))

    def transform(self, documents: Documents, word_counts: Matrix | None = None) -> Matrix:
        """Return the embeddings as features, of shape (n_documents, n_dimensions)."""
        return self.encode(texts_to_encode(documents)).matrix()


def texts_to_encode(documents: Documents) -> list[str]:
    """Return the documents' texts, or raise an error if they are vectors."""
    if not documents.is_text:
        raise WikicastError("'embeddings' needs texts, and the documents are vectors; remove the setting")
    return documents.texts


def _require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise WikicastError("sentence models need the extra 'embeddings'; install wikicast with [embeddings]")


def fetch_encoder(plan: EncoderPlan) -> SentenceEncoder:
    """Load a model from a folder or Hugging Face. Only safetensors are read, and none of its code is run."""
    _require_extra()
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(
            plan.model, trust_remote_code=False, use_safetensors=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(plan.model, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise WikicastError(
            f"embeddings: cannot load '{plan.model}' ({str(error).splitlines()[0][:200]}); name a folder "
            "or a Hugging Face model that has safetensors and needs no code of its own"
        ) from None
    if model.config.is_encoder_decoder or not hasattr(tokenizer, "backend_tokenizer"):
        raise WikicastError(f"embeddings: '{plan.model}' is not a text encoder; name a sentence model")
    pooling = transformers.utils.cached_file(
        plan.model, "1_Pooling/config.json", _raise_exceptions_for_missing_entries=False
    )
    modes = read_json(Path(pooling)) if pooling else {}
    model.config.name_or_path = ""
    return SentenceEncoder(
        config=model.config.to_json_string(use_diff=False),
        weights={name: tensor.half().numpy() for name, tensor in model.state_dict().items()},
        tokenizer=np.frombuffer(tokenizer.backend_tokenizer.to_str().encode(), np.uint8),
        max_tokens=plan.max_tokens,
        cls_pooling=bool(modes.get("pooling_mode_cls_token")) or modes.get("pooling_mode") == "cls",
    )
