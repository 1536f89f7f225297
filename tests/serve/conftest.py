import shutil

import pytest
import requests
from serve_support import serving
from tagging_support import finished_run

from wikicast.serve.access import Access
from wikicast.serve.reloading import Watched
from wikicast.serve.service import Service


@pytest.fixture(scope="session")
def results(tmp_path_factory, worker_id):
    return finished_run(tmp_path_factory, worker_id) / "results/tags"


@pytest.fixture(scope="session")
def running(results):
    service = Service([Watched(results / name / "model") for name in ("town", "paper")], None, Access())
    with serving(service) as address:
        yield service, address


@pytest.fixture
def service(running, tmp_path):
    """The one server's state, with an empty feedback file."""
    running[0].feedback, running[0].access = tmp_path / "feedback.sqlite", Access()
    return running[0]


@pytest.fixture
def address(running, service):
    return running[1]


@pytest.fixture
def call(address):
    """Call a route of the project `town`; one that starts with a slash is the server's."""

    def send(method, route, **options):
        path = route if route.startswith("/") else f"/v1/projects/town/{route}"
        return requests.request(method, address + path, timeout=120, **options)

    return send


@pytest.fixture
def town(results, tmp_path):
    """A copy of a corpus's results."""
    return shutil.copytree(
        results / "town", tmp_path / "tags/town", ignore=shutil.ignore_patterns("training")
    )
