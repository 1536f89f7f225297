"""The arguments of `wikicast serve`. Every command imports this file, so it must stay quick to import."""

import argparse
from pathlib import Path


def serve(options: argparse.Namespace) -> None:
    """Run `wikicast serve`."""
    from wikicast.serve import server

    server.serve(
        options.model,
        host=options.host,
        port=options.port,
        feedback=options.feedback,
        workers=options.workers,
        allowed_origins=options.allow_origin,
        request_log=options.request_log,
    )


def add_serve_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `wikicast serve`."""
    parser.epilog = (
        "Reviewing needs a token. The server makes one when it starts, and prints a link that carries it. "
        "To keep the same token across restarts, set the environment variable WIKICAST_TOKEN."
    )
    parser.add_argument("model", nargs="+", type=Path, help="a folder such as results/tags/NAME/model")
    parser.add_argument("--feedback", type=Path, metavar="FILE", help="the SQLite file to keep decisions in")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; default: %(default)s")
    parser.add_argument(
        "--port", type=int, default=5000, metavar="N", help="default: %(default)s; 0 takes a free one"
    )
    parser.add_argument(
        "--workers", type=int, default=1, metavar="N", help="the number of processes; default: %(default)s"
    )
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let web pages from this origin call the API, such as https://catalogue.example.org, or '*' "
        "for any; may be repeated; default: none",
    )
    parser.add_argument(
        "--request-log",
        type=Path,
        metavar="FILE",
        help="append a line of JSON for each request; - for standard output",
    )
    parser.set_defaults(command=serve)
