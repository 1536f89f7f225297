"""Typed records saved without pickle: an .npz file of plain arrays, with their structure as JSON."""

import hashlib
import json
import math
import struct
from collections.abc import Callable, Iterable
from dataclasses import Field, dataclass, field, fields
from functools import partial
from typing import IO, Any, Self, TypeVar, dataclass_transform
from zipfile import ZipFile, ZipInfo

import numpy as np

from wikicast.io.files import StrPath, atomic

Class = TypeVar("Class", bound=type)
_CLASSES: dict[str, type] = {}
_NAMES: dict[type, str] = {}
_ALIGNMENT = 64


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def storable(name: str) -> Callable[[Class], Class]:
    """Make a frozen dataclass that `save` can write. `load` builds no other kind of object.

    `name` and the fields' names are in users' files, so they outlive any renaming of the class. A field
    declared with `field(metadata={"stored_as": KEY})` is saved under that key instead of its own name.
    """

    def register(cls: Class) -> Class:
        assert name not in _CLASSES, f"two classes are stored as {name}"
        _CLASSES[name], _NAMES[cls] = dataclass(frozen=True, eq=False)(cls), name
        return cls

    return register


@dataclass(frozen=True)
class ChunkedArray:
    """A one-dimensional array that `save` writes a chunk at a time."""

    chunks: Iterable[np.ndarray]
    dtype: np.dtype[Any]
    shape: tuple[int]


def _key_of(own: Field[Any]) -> str:
    return own.metadata.get("stored_as", own.name)


def _outline(value: Any, put: Callable[[Any], Any]) -> Any:
    """Convert `value` to JSON, with what `put` returns in the place of each array."""
    if isinstance(value, np.ndarray | ChunkedArray):
        return put(value)
    if getattr(value, "format", None) == "csr":
        return {"sparse": _outline([value.data, value.indices, value.indptr, *value.shape], put)}
    if isinstance(value, list | tuple):
        return [_outline(item, put) for item in value]
    if isinstance(value, dict):
        return {"mapping": {key: _outline(item, put) for key, item in value.items()}}
    if type(value) in _NAMES:
        held = {_key_of(own): _outline(getattr(value, own.name), put) for own in fields(value)}
        return {"class": _NAMES[type(value)], "fields": held}
    return value.item() if isinstance(value, np.generic) else value


def array_bytes(content: Any) -> int:
    """Return the total size of the arrays in `content`, in bytes."""
    arrays: list[np.ndarray] = []
    _outline(content, arrays.append)
    return sum(array.nbytes for array in arrays)


def content_hash(content: Any) -> str:
    """Hash anything that `save` can write."""
    outline = _outline(content, lambda array: hashlib.sha256(np.ascontiguousarray(array).data).hexdigest())
    return hashlib.sha256(json.dumps(outline).encode()).hexdigest()


def _write(archive: ZipFile, file: IO[bytes], name: str, array: np.ndarray | ChunkedArray) -> dict[str, Any]:
    entry = ZipInfo(f"{name}.npy")
    # An extra field pads the entry's header, which has 54 bytes besides, so that the array can be mapped.
    padding = -(file.tell() + 54 + len(entry.filename)) % _ALIGNMENT
    entry.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
    with archive.open(entry, "w", force_zip64=True) as stream:
        if isinstance(array, ChunkedArray):
            header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
            np.lib.format.write_array_header_1_0(stream, header)
            stream.writelines(chunk.astype(array.dtype, copy=False).data for chunk in array.chunks)
        else:
            np.save(stream, array, allow_pickle=False)
    is_fortran = isinstance(array, np.ndarray) and np.isfortran(array)
    start = file.tell() - math.prod(array.shape) * array.dtype.itemsize
    return {
        "array": name,
        "offset": start,
        "layout": [array.shape, array.dtype.str, "F" if is_fortran else "C"],
    }


def save(path: StrPath, content: Any) -> None:
    """Write storable records, arrays, CSR matrices and plain values, nested in lists and dicts."""
    with atomic(path) as draft, draft.open("wb") as file, ZipFile(file, "w") as archive:
        outline = _outline(content, lambda array: _write(archive, file, str(len(archive.filelist)), array))
        _write(archive, file, "outline", np.frombuffer(json.dumps(outline).encode(), np.uint8))


def _rebuild(node: Any, arrays: Any, memory: np.ndarray | None, path: StrPath) -> Any:
    """Rebuild a value from its outline.

    This is no closure: one that calls itself would keep the file mapped until the next garbage collection.
    """
    rebuild = partial(_rebuild, arrays=arrays, memory=memory, path=path)
    match node:
        case list():
            return [rebuild(item) for item in node]
        case {"offset": offset, "layout": [shape, dtype, order]} if memory is not None:
            if np.dtype(dtype).hasobject:  # the file's bytes would be followed as pointers
                raise ValueError(f"{path}: Object arrays are never loaded")
            return np.ndarray(shape, dtype, memory, offset, order=order)
        case {"array": name}:
            return arrays[name]
        case {"sparse": parts}:
            from scipy.sparse import csr_array

            values, columns, starts, *shape = rebuild(parts)
            matrix = csr_array((values, columns, starts), shape=tuple(shape))
            matrix.check_format(full_check=True)
            return matrix
        case {"mapping": items}:
            return {key: rebuild(item) for key, item in items.items()}
        case {"class": name, "fields": held}:
            field_names = {_key_of(own): own.name for own in fields(_CLASSES[name])}
            return _CLASSES[name](**{field_names.get(key, key): rebuild(item) for key, item in held.items()})
    return node


def read_outline(path: StrPath) -> Any:
    """Read the structure of what `save` wrote, in which each array has its `offset` and `layout`."""
    with np.load(path, allow_pickle=False) as arrays:
        return json.loads(arrays["outline"].tobytes())


def load(path: StrPath, *, mapped: bool = False) -> Any:
    """Read what `save` wrote; tuples come back as lists. Its classes' modules must have been imported.

    `mapped` arrays are read-only and shared between jobs. Map no file that may be overwritten.
    """
    with np.load(path, allow_pickle=False) as arrays:
        memory = np.memmap(path, mode="r") if mapped else None
        return _rebuild(json.loads(arrays["outline"].tobytes()), arrays, memory, path)


class Mapped:
    """Base class of storable records that pass from one job to the next, and are loaded by memory mapping."""

    def save(self, path: StrPath) -> None:
        """Write the record as an .npz file, atomically."""
        save(path, self)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a record. Its arrays are read-only memory maps."""
        return load(path, mapped=True)
