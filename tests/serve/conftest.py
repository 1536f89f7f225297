import shutil

import pytest
import requests
from serve_support import TOKEN, WITH_TOKEN, serving
from tagging_support import finished_run

from wikicast.corpus.feedback.store import FeedbackStore
from wikicast.serve.access import AccessPolicy
from wikicast.serve.leases import LeaseFile
from wikicast.serve.registry import ProjectRegistry
from wikicast.serve.reloading import ModelWatcher


@pytest.fixture(scope="session")
def results(tmp_path_factory, worker_id):
    return finished_run(tmp_path_factory, worker_id) / "results/tags"


@pytest.fixture(scope="session")
def running(results):
    watchers = [ModelWatcher(results / name / "model") for name in ("town", "paper")]
    registry = ProjectRegistry(watchers, feedback=None, access=AccessPolicy(TOKEN), leases=None)
    with serving(registry) as address:
        yield registry, address


@pytest.fixture
def registry(running, tmp_path):
    """The one server's state, with no decisions and no leases."""
    registry, _ = running
    registry.feedback, registry.leases = tmp_path / "feedback.sqlite", LeaseFile(tmp_path / "leases.sqlite")
    registry.access = AccessPolicy(TOKEN)
    FeedbackStore(registry.feedback, "").add([])
    return registry


@pytest.fixture
def address(running, registry):
    return running[1]


@pytest.fixture
def call(address):
    """Call a route of the project `town`; one that starts with a slash is the server's.

    The call carries the token, unless it is given `headers`.
    """

    def send(method, route, headers=WITH_TOKEN, **options):
        path = route if route.startswith("/") else f"/v1/projects/town/{route}"
        return requests.request(method, address + path, headers=headers, timeout=120, **options)

    return send


@pytest.fixture
def town(results, tmp_path):
    """A copy of a corpus's results."""
    return shutil.copytree(
        results / "town", tmp_path / "tags/town", ignore=shutil.ignore_patterns("training")
    )
