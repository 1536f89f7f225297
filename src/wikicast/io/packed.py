"""Matrices whose rows are compressed one by one, so that a reader decompresses only what it needs."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from wikicast.io.storage import storable


def _codec() -> Any:
    import pyarrow as pa  # here, since most jobs that load a matrix unpack nothing

    return pa.Codec("zstd", 1)


@storable("io.Packed")
class Packed:
    """A matrix of `width` columns, with each row compressed separately by Zstandard."""

    dtype: str
    width: int
    ends: np.ndarray  # of each row in `data`
    data: np.ndarray

    @classmethod
    def of(cls, rows: Iterable[np.ndarray]) -> Self:
        """Compress rows of one length and dtype. They may be generated one at a time."""
        codec, data, ends, row = _codec(), bytearray(), [], np.empty(0, np.uint8)
        for row in rows:
            data += codec.compress(np.ascontiguousarray(row).data, asbytes=True)
            ends.append(len(data))
        return cls(row.dtype.str, len(row), np.array(ends, np.int64), np.frombuffer(data, np.uint8))

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, row: int) -> np.ndarray:
        start = self.ends[row - 1] if row else 0
        size = self.width * np.dtype(self.dtype).itemsize
        return np.frombuffer(
            _codec().decompress(self.data[start : self.ends[row]], size, asbytes=True), self.dtype
        )

    def unpacked(self) -> np.ndarray:
        """Decompress the whole matrix."""
        return stacked(map(self.__getitem__, range(len(self))), (len(self), self.width), self.dtype)


def stacked(rows: Iterable[np.ndarray], shape: tuple[int, int], dtype: str) -> np.ndarray:
    """Stack rows as `np.stack` does, but without holding them twice."""
    whole = np.empty(shape, dtype)
    for place, row in zip(whole, rows, strict=True):
        place[:] = row
    return whole
