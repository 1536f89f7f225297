"""Intermediate results as folders of .npy files, which jobs share by memory-mapping."""

from dataclasses import fields
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from wikicast.io.files import StrPath, atomic


class ArrayFolder:
    """Base of dataclasses whose fields are arrays or scalars."""

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    def save(self, folder: StrPath) -> None:
        with atomic(folder) as draft:
            draft.mkdir()
            for name, value in self._fields().items():
                with (draft / f"{name}.npy").open("wb") as stream:
                    # Given a real file, NumPy bypasses Python and misses a disk that fills at the very end.
                    np.save(SimpleNamespace(write=stream.write), value, allow_pickle=False)

    @classmethod
    def load(cls, folder: StrPath) -> Self:
        arrays = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in Path(folder).glob("*.npy")}
        return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})
