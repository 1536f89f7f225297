import os

import pytest
from hypothesis import HealthCheck, settings

# As in a job. Threads that wait for each other crawl when the other workers keep every core busy.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def browser():
    from browser import chromium

    with chromium() as browser:
        yield browser


def pytest_collection_modifyitems(items):
    # The longest wait starts first, so that the other tests run beside it.
    items.sort(key=lambda item: item.path.name != "test_slurm.py")
