"""Trained objects as one .npz file: plain arrays, and a JSON outline of how they fit together.

The names of the storable classes and of their fields are part of the saved model's format.
"""

import json
from dataclasses import dataclass, fields
from typing import Any, TypeVar, dataclass_transform

import numpy as np
from scipy import sparse

from wikicast.io.files import StrPath, atomic

Class = TypeVar("Class", bound=type)
_CLASSES: dict[str, type] = {}


@dataclass_transform(frozen_default=True)
def storable(cls: Class) -> Class:
    """Make a frozen dataclass that `save` can write. `load` builds no other kind of object."""
    _CLASSES[cls.__name__] = dataclass(frozen=True, eq=False)(cls)
    return cls


def save(path: StrPath, content: Any) -> None:
    arrays: dict[str, Any] = {}

    def outline(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            name = str(len(arrays))
            arrays[name] = value
            return {"array": name}
        if isinstance(value, sparse.csr_array):
            return {"sparse": outline([value.data, value.indices, value.indptr, *map(int, value.shape)])}
        if isinstance(value, list | tuple):
            return [outline(item) for item in value]
        if isinstance(value, dict):
            return {"mapping": {key: outline(item) for key, item in value.items()}}
        if type(value) in _CLASSES.values():
            held = {field.name: outline(getattr(value, field.name)) for field in fields(value)}
            return {"class": type(value).__name__, "fields": held}
        return value.item() if isinstance(value, np.generic) else value

    text = json.dumps(outline(content)).encode()
    with atomic(path) as draft, draft.open("wb") as stream:
        np.savez(stream, allow_pickle=False, outline=np.frombuffer(text, np.uint8), **arrays)


def load(path: StrPath) -> Any:
    """Read what `save` wrote. The modules that define its classes must have been imported."""
    with np.load(path, allow_pickle=False) as arrays:

        def built(node: Any) -> Any:
            if isinstance(node, list):
                return [built(item) for item in node]
            if not isinstance(node, dict):
                return node
            if "array" in node:
                return arrays[node["array"]]
            if "sparse" in node:
                values, columns, starts, *shape = built(node["sparse"])
                matrix = sparse.csr_array((values, columns, starts), shape=tuple(shape))
                matrix.check_format(full_check=True)
                return matrix
            if "mapping" in node:
                return {key: built(item) for key, item in node["mapping"].items()}
            return _CLASSES[node["class"]](**{key: built(item) for key, item in node["fields"].items()})

        return built(json.loads(arrays["outline"].tobytes()))
