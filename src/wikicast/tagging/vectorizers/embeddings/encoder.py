"""Documents as a sentence model sees them. The view holds the model, so a saved tagger needs no download."""

from collections.abc import Mapping, Sequence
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
    from wikicast.tagging.vectorizers.embeddings.transformer import Network


@storable("Encoder")
class Encoder:
    config: str
    weights: Mapping[str, np.ndarray]  # float16
    tokenizer: np.ndarray  # the bytes of its JSON
    tokens: int
    first_token: bool  # whether it stands for the text, or the mean of all does

    @cached_property
    def _network(self) -> "Network":
        _require_extra()
        from wikicast.tagging.vectorizers.embeddings.transformer import Network

        return Network(self.config, self.weights, self.tokenizer.tobytes().decode(), self.tokens)

    def encode(self, texts: Sequence[str]) -> QuantizedEmbeddings:
        return QuantizedEmbeddings.of(self._network.encode(texts, self.first_token))

    def transform(self, documents: Documents, words: Matrix | None = None) -> Matrix:
        return self.encode(texts_of(documents)).matrix()


def texts_of(documents: Documents) -> list[str]:
    if not documents.is_text:
        raise WikicastError("'embeddings' needs texts, and the documents are vectors; remove the setting")
    return documents.texts


def _require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise WikicastError("sentence models need the extra 'embeddings'; install wikicast with [embeddings]")


def fetch_encoder(plan: EncoderPlan) -> Encoder:
    """From a folder or from Hugging Face. Only safetensors are read, and no code of the model's is run."""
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
    return Encoder(
        model.config.to_json_string(use_diff=False),
        {name: tensor.half().numpy() for name, tensor in model.state_dict().items()},
        np.frombuffer(tokenizer.backend_tokenizer.to_str().encode(), np.uint8),
        plan.tokens,
        bool(modes.get("pooling_mode_cls_token")) or modes.get("pooling_mode") == "cls",
    )
