"""Load a pretrained sentence model, and turn documents into its embeddings."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.errors import WikicastError
from wikicast.io.storage import storable
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.plan import EncoderPlan
from wikicast.tagging.vectorizers.embeddings.head import SentenceHead
from wikicast.tagging.vectorizers.embeddings.modules import read_layout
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
    # Models before format 3 have no head, and pool by the first token or else by the mean.
    cls_pooling: bool = field(default=False, metadata={"stored_as": "first_token"})
    head: SentenceHead | None = None

    @cached_property
    def _transformer(self) -> "QuantizedTransformer":
        _require_extra()
        from wikicast.tagging.vectorizers.embeddings.transformer import QuantizedTransformer

        return QuantizedTransformer(
            self.config, self.weights, self.tokenizer.tobytes().decode(), self.max_tokens
        )

    def encode(self, texts: Sequence[str], as_queries: bool = False) -> QuantizedEmbeddings:
        """Embed each text, behind the model's prompt for documents or that for queries."""
        head = self.head or SentenceHead(poolings=["cls" if self.cls_pooling else "mean"])
        prompt = head.query_prompt if as_queries else head.document_prompt
        return QuantizedEmbeddings.of(self._transformer.encode(texts, prompt, head))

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
        subfolder, head = read_layout(plan.model)
        options = {"subfolder": subfolder, "trust_remote_code": False}
        model = transformers.AutoModel.from_pretrained(plan.model, use_safetensors=True, **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(plan.model, **options)
    except (OSError, ValueError, KeyError) as error:
        raise WikicastError(
            f"embeddings: cannot load '{plan.model}' ({str(error).splitlines()[0][:200]}); name a folder "
            "or a Hugging Face model that has safetensors and needs no code of its own"
        ) from None
    if model.config.is_encoder_decoder or not hasattr(tokenizer, "backend_tokenizer"):
        raise WikicastError(f"embeddings: '{plan.model}' is not a text encoder; name a sentence model")
    model.config.name_or_path = ""
    return SentenceEncoder(
        config=model.config.to_json_string(use_diff=False),
        weights={name: tensor.half().numpy() for name, tensor in model.state_dict().items()},
        tokenizer=np.frombuffer(tokenizer.backend_tokenizer.to_str().encode(), np.uint8),
        max_tokens=plan.max_tokens,
        head=head,
    )
