import sys
from contextlib import nullcontext

import pytest

from wikicast.cli import main


@pytest.fixture
def wikicast(monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["wikicast", *map(str, arguments)])
        monkeypatch.setattr("wikicast.cli.logged", nullcontext)
        main()

    return run
