"""Run a transformer quickly on the CPU, with its matrix products in 8-bit integers."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer

_BATCH_TOKENS = 768
# No token is longer than this, on average over a text.
_TOKEN_CHARACTERS = 16


class _IntegerLinear(torch.nn.Module):
    """Each token is scaled on its own and whole numbers add exactly, so no text affects another."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        steps, scales = _in_steps(layer.weight.data)
        self.steps, self.scales = steps.T, scales.T
        self.offsets = torch.zeros(1) if layer.bias is None else layer.bias.data

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        steps, scales = _in_steps(inputs.reshape(-1, inputs.shape[-1]))
        outputs = torch._int_mm(steps, self.steps).float().mul_(scales)
        return torch.addcmul(self.offsets, outputs, self.scales, out=outputs).view(*inputs.shape[:-1], -1)


def _in_steps(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    scales = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12) / 127
    return (rows * scales.reciprocal()).round_().to(torch.int8), scales


class Network:
    def __init__(self, config: str, weights: Mapping[str, np.ndarray], tokenizer: str, tokens: int) -> None:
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
                    setattr(module, name, _IntegerLinear(child))
        self.tokens, self.tokenizer = tokens, Tokenizer.from_str(tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(
            min(tokens, getattr(settings, "max_position_embeddings", tokens + 2) - 2)
        )

    @torch.inference_mode()
    def encode(self, texts: Sequence[str], first_token: bool) -> np.ndarray:
        """The mean of each text's tokens, or its first. A batch has one length, so none is padded."""
        ids = [self.tokenizer.encode(text[: self.tokens * _TOKEN_CHARACTERS]).ids for text in texts]
        of_length = defaultdict(list)
        for row, own in enumerate(ids):
            of_length[len(own)].append(row)
        vectors = np.zeros((len(texts), self.model.config.hidden_size), np.float32)
        for length, rows in of_length.items():
            size = max(1, _BATCH_TOKENS // max(length, 1))
            for batch in (rows[first : first + size] for first in range(0, len(rows) if length else 0, size)):
                states = self.model(input_ids=torch.tensor([ids[row] for row in batch]))[0].numpy()
                vectors[batch] = states[:, 0] if first_token else states.mean(axis=1)
        return vectors
