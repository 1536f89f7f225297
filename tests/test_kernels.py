import filelock
import numpy as np

from wikicast.runtime.kernels import kernel


def test_a_kernel_takes_its_lock_once_for_each_signature(monkeypatch):
    @kernel
    def first(values):
        return values[0]

    taken, acquire = [], filelock.FileLock.acquire
    monkeypatch.setattr(filelock.FileLock, "acquire", lambda lock: taken.append(lock) or acquire(lock))
    assert [first(np.array([value])) for value in (1, 2, 0.5, 1.5)] == [1, 2, 0.5, 1.5]
    assert len(taken) == 2
