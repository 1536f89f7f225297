import gc
import json
import weakref
from dataclasses import field

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays
from scipy import sparse

from wikicast.io.storage import array_bytes, load, save, storable


@storable("a name for files")
class Record:
    values: np.ndarray
    others: dict


@given(
    arrays.arrays(arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(min_side=0))
)
def test_any_array_comes_back_read_or_mapped(tmp_path_factory, array):
    path = tmp_path_factory.getbasetemp() / "arrays.npz"
    given = [array, array.T, array[::2]]
    save(path, given)
    for mapped in (False, True):
        for found, saved in zip(load(path, mapped=mapped), given, strict=True):
            assert (found.dtype, found.shape, found.tobytes()) == (saved.dtype, saved.shape, saved.tobytes())
            assert (
                not mapped or not found.size or (found.ctypes.data % 64, found.flags.writeable) == (0, False)
            )


@given(
    arrays.arrays(arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(max_dims=2))
)
def test_any_array_comes_back_from_a_compressed_file(tmp_path_factory, array):
    path, large = tmp_path_factory.getbasetemp() / "compressed.npz", np.tile(array, (2100, 1))
    given = [array, large, large.T, large[::2]]
    save(path, given, compressed=True)
    for found, saved in zip(load(path, mapped=True), given, strict=True):
        assert (found.dtype, found.shape, found.tobytes()) == (saved.dtype, saved.shape, saved.tobytes())


def test_small_numbers_take_little_room_in_a_compressed_file(tmp_path):
    values = np.random.default_rng(0).integers(256, size=100_000)
    save(tmp_path / "values.npz", values, compressed=True)
    assert (tmp_path / "values.npz").stat().st_size < 1.02 * len(values)


def test_objects_are_never_decompressed(tmp_path):
    outline = json.dumps({"compressed": "0", "shape": [1], "dtype": "|O"}).encode()
    np.savez(
        tmp_path / "objects.npz", outline=np.frombuffer(outline, np.uint8), **{"0": np.zeros(8, np.uint8)}
    )
    with pytest.raises(TypeError, match="references"):
        load(tmp_path / "objects.npz")


def test_a_record_is_stored_under_its_given_name(tmp_path):
    record = Record(np.arange(3), {"matrix": sparse.csr_array(np.eye(2)), "plain": (np.int8(1), "a", None)})
    save(tmp_path / "record.npz", record)
    assert b'"a name for files"' in (tmp_path / "record.npz").read_bytes()
    assert b"Record" not in (tmp_path / "record.npz").read_bytes()
    found = load(tmp_path / "record.npz")
    assert (type(found), found.values.tolist(), found.others["plain"]) == (Record, [0, 1, 2], [1, "a", None])
    assert found.others["matrix"].toarray().tolist() == [[1, 0], [0, 1]]
    assert array_bytes(found) == 3 * 8 + 2 * 8 + 2 * 4 + 3 * 4


def test_objects_are_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(ValueError, match="Object arrays"):
        save(tmp_path / "objects.npz", np.array([print]))
    assert not list(tmp_path.iterdir())


def test_objects_are_never_mapped(tmp_path):
    outline = json.dumps({"offset": 0, "layout": [[1], "|O", "C"]}).encode()
    np.savez(tmp_path / "objects.npz", outline=np.frombuffer(outline, np.uint8))
    with pytest.raises(ValueError, match="Object arrays"):
        load(tmp_path / "objects.npz", mapped=True)


def test_a_mapped_file_is_let_go_with_its_last_array(tmp_path):
    save(tmp_path / "file", {"own": [np.arange(9)]})
    gc.disable()
    try:
        mapping = weakref.ref(load(tmp_path / "file", mapped=True)["own"][0].base)
        assert mapping() is None
    finally:
        gc.enable()


@storable("RenamedInATest")
class Renamed:
    threshold: float = field(metadata={"stored_as": "line"})


def test_a_renamed_field_is_saved_under_its_old_key(tmp_path):
    save(tmp_path / "a.npz", Renamed(0.5))
    assert b'{"line": 0.5}' in (tmp_path / "a.npz").read_bytes()
    assert load(tmp_path / "a.npz").threshold == 0.5
