"""The arguments of `wikicast serve`. Every command imports this file, so it must stay quick to import."""

import argparse
from pathlib import Path


def serve(options: argparse.Namespace) -> None:
    from wikicast.serve import server

    server.serve(options.model, options.host, options.port, options.feedback, options.workers)


def add_serve_arguments(serving: argparse.ArgumentParser) -> None:
    serving.add_argument("model", nargs="+", type=Path, help="a folder such as results/tags/NAME/model")
    serving.add_argument("--feedback", type=Path, metavar="FILE", help="the SQLite file to keep decisions in")
    serving.add_argument(
        "--host", default="127.0.0.1", help="default: %(default)s; elsewhere, set a token in WIKICAST_TOKEN"
    )
    serving.add_argument(
        "--port", type=int, default=5000, metavar="N", help="default: %(default)s; 0 for any"
    )
    serving.add_argument(
        "--workers", type=int, default=1, metavar="N", help="processes; default: %(default)s"
    )
    serving.set_defaults(command=serve)
