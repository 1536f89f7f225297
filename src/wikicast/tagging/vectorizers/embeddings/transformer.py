"""Run a transformer quickly on the CPU, with its matrix products in 8-bit integers."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer

from wikicast.tagging.vectorizers.embeddings.head import SentenceHead

_BATCH_TOKENS = 768
# No token is longer than this, on average over a text.
_MAX_CHARACTERS_PER_TOKEN = 16


class _Int8Linear(torch.nn.Module):
    """A linear layer in int8. Each token has its own scale and integers add exactly, so batches agree."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        integers, scales = _quantize(layer.weight.data)
        self.integers, self.scales = integers.T, scales.T
        self.bias = torch.zeros(1) if layer.bias is None else layer.bias.data

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        integers, scales = _quantize(inputs.reshape(-1, inputs.shape[-1]))
        outputs = torch._int_mm(integers, self.integers).float().mul_(scales)
        return torch.addcmul(self.bias, outputs, self.scales, out=outputs).view(*inputs.shape[:-1], -1)


def _quantize(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    scales = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12) / 127
    return (rows * scales.reciprocal()).round_().to(torch.int8), scales


class QuantizedTransformer:
    """A Hugging Face encoder whose linear layers run in int8, on one thread."""

    def __init__(
        self, config: str, weights: Mapping[str, np.ndarray], tokenizer: str, max_tokens: int
    ) -> None:
        torch.set_num_threads(1)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        settings = transformers.AutoConfig.for_model(**json.loads(config))
        tensors = {name: torch.from_numpy(array.astype(np.float32)) for name, array in weights.items()}
        self.model = transformers.MODEL_MAPPING[type(settings)].from_pretrained(
            None, config=settings, state_dict=tensors, dtype=torch.float32
        )
        for module in list(self.model.modules()):
            for name, child in module.named_children():
                if isinstance(child, torch.nn.Linear):
                    setattr(module, name, _Int8Linear(child))
        self.max_tokens, self.tokenizer = max_tokens, Tokenizer.from_str(tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.max_positions = getattr(settings, "max_position_embeddings", 2**20) - 2

    def _prompt_length(self, prompt: str) -> int:
        """Count a prompt's tokens, with the special token before it but not the one that ends a text."""
        is_special = self.tokenizer.encode(prompt).special_tokens_mask if prompt else []
        return len(is_special) - sum(is_special[-1:])

    def _token_ids(self, texts: Sequence[str], prompt: str, lowercase: bool) -> list[list[int]]:
        """Tokenise each text behind the prompt, which does not count against `max_tokens`."""
        n_prompt_tokens = len(self.tokenizer.encode(prompt, add_special_tokens=False))
        limit = min(self.max_tokens + n_prompt_tokens, self.max_positions)
        ids = []
        for text in texts:
            prompted = prompt + text[: self.max_tokens * _MAX_CHARACTERS_PER_TOKEN]
            tokens = self.tokenizer.encode(
                prompted.lower() if lowercase else prompted, add_special_tokens=False
            )
            tokens.truncate(limit - self.tokenizer.num_special_tokens_to_add(False))
            ids.append(self.tokenizer.post_process(tokens).ids)
        return ids

    @torch.inference_mode()
    def encode(self, texts: Sequence[str], prompt: str, head: SentenceHead) -> np.ndarray:
        """Embed each text behind a prompt. Texts are batched by length, so that none is padded."""
        ids = self._token_ids(texts, prompt, head.lowercase)
        n_prompt_tokens = self._prompt_length(prompt.lower() if head.lowercase else prompt)
        rows_by_length = defaultdict(list)
        for row, token_ids in enumerate(ids):
            rows_by_length[len(token_ids)].append(row)
        n_dimensions = len(head.embed(np.ones((1, self.model.config.hidden_size), np.float32), 0))
        vectors = np.zeros((len(texts), n_dimensions), np.float32)
        rows_by_length.pop(0, None)  # a text without tokens keeps a vector of zeros
        for length, rows in rows_by_length.items():
            batch_size = max(1, _BATCH_TOKENS // length)
            for start in range(0, len(rows), batch_size):
                batch = rows[start : start + batch_size]
                states = self.model(input_ids=torch.tensor([ids[row] for row in batch]))[0].numpy()
                vectors[batch] = [head.embed(text_states, n_prompt_tokens) for text_states in states]
        return vectors
