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

SLOW_HELPERS = {"snakemake", "shared", "chromium", "finished_run", "only_in_ci"}
# Most tests in these train a whole model, or ingest a whole history.
SLOW_FILES = {
    "forecast": {"test_forecast.py", "test_model.py"},
    "history": {
        f"test_{name}.py"
        for name in ("clones", "damage", "default_cutoff", "dumps", "edit_tables", "git", "same_edits")
    },
    "tagging": {"test_estimator.py"},
}


@pytest.fixture(scope="session")
def browser():
    from browser import chromium

    with chromium() as browser:
        yield browser


def is_slow(item):
    """Whether a test runs the workflow, opens a browser, reads real data or shares a folder of results."""
    called = item.function.__code__.co_names
    inner = getattr(item.function, "hypothesis", None)
    called += inner.inner_test.__code__.co_names if inner else ()
    shared_fixtures = (
        definition
        for definitions in item._fixtureinfo.name2fixturedefs.values()
        for definition in definitions
        if definition.scope != "function"
    )
    return (
        item.path.parent.name == "workflow"
        or item.path.name in SLOW_FILES.get(item.path.parent.name, ())
        or "browser" in item.fixturenames
        or not SLOW_HELPERS.isdisjoint(called)
        or any("tmp_path_factory" in fixture.argnames for fixture in shared_fixtures)
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in filter(is_slow, items):
        item.add_marker(pytest.mark.slow)
    # The longest wait starts first, so that the other tests run beside it.
    items.sort(key=lambda item: item.path.name != "test_slurm.py")
