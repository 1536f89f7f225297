"""What a sentence model does around its transformer: prompts, pooling and further layers.

These follow the modules of the sentence-transformers library, in NumPy.
"""

from collections.abc import Callable, Sequence

import numpy as np

from wikicast.io.storage import storable
from wikicast.stats.links import sigmoid

ArrayFunction = Callable[[np.ndarray], np.ndarray]


def _gelu(values: np.ndarray) -> np.ndarray:
    from scipy.special import ndtr

    return values * ndtr(values)


# By the name of PyTorch's class.
ACTIVATIONS: dict[str, ArrayFunction] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "ReLU": lambda values: np.maximum(values, 0),
    "GELU": _gelu,
    "Sigmoid": sigmoid,
}
# Each takes the tokens' states, of shape (n_tokens, n_dimensions), and their positions from 1.
POOLINGS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "cls": lambda states, _: states[0],
    "max": lambda states, _: states.max(axis=0),
    "mean": lambda states, _: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states, _: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states, positions: np.average(states, axis=0, weights=positions),
    "lasttoken": lambda states, _: states[-1],
}


@storable("DenseLayer")
class DenseLayer:
    """A linear layer with one of the `ACTIVATIONS`."""

    weight: np.ndarray  # shape (n_outputs, n_inputs)
    bias: np.ndarray
    activation: str

    def apply(self, vector: np.ndarray) -> np.ndarray:
        """Transform one text's vector."""
        return ACTIVATIONS[self.activation](self.weight @ vector + self.bias)


@storable("LayerNormalization")
class LayerNormalization:
    """Layer normalisation (Ba et al., 2016), with PyTorch's epsilon."""

    weight: np.ndarray
    bias: np.ndarray

    def apply(self, vector: np.ndarray) -> np.ndarray:
        """Transform one text's vector."""
        return (vector - vector.mean()) / np.sqrt(vector.var() + 1e-5) * self.weight + self.bias


@storable("UnitLength")
class UnitLength:
    """Scales a vector to a length of 1."""

    def apply(self, vector: np.ndarray) -> np.ndarray:
        """Transform one text's vector."""
        return vector / max(np.linalg.norm(vector), 1e-12)


EmbeddingLayer = DenseLayer | LayerNormalization | UnitLength


@storable("SentenceHead")
class SentenceHead:
    """A sentence model's prompts, and the steps from its tokens' states to a text's embedding."""

    poolings: Sequence[str] = ("mean",)  # keys of `POOLINGS`, whose results are concatenated
    layers: Sequence[EmbeddingLayer] = ()
    document_prompt: str = ""
    query_prompt: str = ""  # for the labels' names, which stand to documents as search queries do
    lowercase: bool = False  # whether texts are lower-cased before the tokenizer sees them
    pools_prompt: bool = True  # whether the prompt's tokens are pooled with the text's

    def embed(self, states: np.ndarray, n_prompt_tokens: int) -> np.ndarray:
        """Turn one text's states, of shape (n_tokens, n_dimensions), into its embedding."""
        first = 0 if self.pools_prompt else min(n_prompt_tokens, len(states) - 1)
        positions = np.arange(first, len(states)) + 1
        vector = np.concatenate([POOLINGS[name](states[first:], positions) for name in self.poolings])
        for layer in self.layers:
            vector = layer.apply(vector)
        return vector
