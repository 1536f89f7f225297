"""The `wikicast` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from wikicast.errors import WikicastError
from wikicast.inputs import overwritten_input
from wikicast.io.files import write_text
from wikicast.io.model_folder import read_manifest
from wikicast.io.pipes import STANDARD, Pipes, piped
from wikicast.runtime.jobs import logged
from wikicast.serve.command import add_serve_arguments

_PACKAGED = Path(__file__).with_name("packaged")
# A wheel carries the workflow inside the package; a checkout has it at its root.
ROOT = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2]
CONFIG = "config.yaml"


def run(arguments: Sequence[str]) -> None:
    """Replace this process with Snakemake, on the packaged workflow and the folder's config.yaml."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--directory", "-d", default=".")
    config = Path(parser.parse_known_args(arguments)[0].directory, CONFIG)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    if config.is_file() and not any(argument.startswith("--configfile") for argument in arguments):
        command[3:3] = ["--configfile", str(config.resolve())]
    os.execv(sys.executable, [*command, *arguments])


def init(options: argparse.Namespace) -> None:
    """Write a commented config and the Slurm profile into a folder."""
    from wikicast.starter import is_source, starting_config

    source, place = options.source, options.folder
    if place is None and source and not options.corpus and not is_source(source):
        source, place = None, source
    if place and is_source(place):
        raise WikicastError(
            f"{place}: this is no folder to write into; give one source, a glob in quotes, then the folder"
        )
    folder, access = Path(place or "."), {"mirror": options.mirror, "contact": options.contact}
    if source:
        config = starting_config(source, folder, is_corpus=options.corpus, **access)
    elif options.corpus or any(access.values()):
        raise WikicastError("--corpus, --mirror and --contact go with a source, such as wikimedia:simplewiki")
    else:
        config = (ROOT / "config/config.yaml").read_text(encoding="utf-8")
    profile = (ROOT / "slurm/config.yaml").read_text(encoding="utf-8")
    texts = {folder / CONFIG: config, folder / "slurm/config.yaml": profile}
    for path in texts:
        if path.exists():
            raise WikicastError(f"{path}: it exists already; name a new folder")
    for path, text in texts.items():
        write_text(path, text)
    if source:
        print(f"Wrote {folder / CONFIG}. Run `wikicast run --cores 2`{' in that folder' if place else ''}.")
    else:
        print(f"Name your data in {folder / CONFIG}, then run `wikicast run --cores 2` in that folder.")
        print("`wikicast init SOURCE FOLDER` does that for a repository, a file, a URL or wikimedia:NAME.")


def _refuse_overwriting(options: argparse.Namespace, **inputs: Any) -> None:
    """Refuse an output that is one of `inputs`, named as in a config, or another option's file."""
    named = {name: value for name, value in vars(options).items() if name != "output"}
    if overwritten_input(options.output, named | {"set": dict(options.set)} | inputs):
        raise WikicastError(f"{options.output}: this is an input; give -o another name")


def predict(options: argparse.Namespace) -> None:
    """Apply a saved model of either kind, reading and writing files or pipes."""
    is_piped = str(options.output) == STANDARD
    if options.to and not is_piped:
        raise WikicastError(f"{options.output}: a file's ending gives its format; --to is for -o -")
    is_forecast = read_manifest(options.model)["kind"] == "forecast"
    if not is_piped:
        _refuse_overwriting(options, **{"history" if is_forecast else "predict": options.input})
    with piped() as pipes:
        options.input = list(map(pipes.reading, options.input))
        (_predict_forecast if is_forecast else _predict_tags)(options, pipes)


def _predict_forecast(options: argparse.Namespace, pipes: Pipes) -> None:
    from wikicast.forecast import api, outputs

    if options.limit is not None or options.threshold is not None:
        raise WikicastError(f"{options.model}: a forecast model takes no --limit or --threshold")
    keywords = {name: getattr(options, name) for name in ("blocks", "cutoff", "editors", "explain")}
    output = pipes.writing(options.to or "csv") if str(options.output) == STANDARD else options.output
    outputs.write_forecast(output, api.predict(options.model, options.input, **keywords | dict(options.set)))


def _predict_tags(options: argparse.Namespace, pipes: Pipes) -> None:
    from wikicast.tagging.label_filter import TopK
    from wikicast.tagging.predict import default_ending, predict_file

    if options.blocks or options.cutoff or options.editors or len(options.input) > 1:
        raise WikicastError(
            f"{options.model}: a tagging model takes one input, and no --blocks, --cutoff or --editors"
        )
    cut = TopK.from_options(options.limit, options.threshold, "predict")
    documents, reading, output = options.input[0], dict(options.set), options.output
    if str(output) == STANDARD:
        output = pipes.writing(options.to or default_ending(documents, reading))
    predict_file(options.model, documents, output, explain=options.explain, reading=reading, cut=cut)


def evaluate(options: argparse.Namespace) -> None:
    """Score a saved tagging model on labelled documents."""
    from wikicast.tagging.evaluation.saved import score_file
    from wikicast.tagging.label_filter import TopK

    if options.output:
        _refuse_overwriting(options, predict=options.input)
    cut = TopK.from_options(options.limit, options.threshold, "eval")
    scores = score_file(options.model, options.input, dict(options.set), cut)
    print(*scores.lines(), sep="\n")
    if options.output:
        scores.save(options.output)


def prior(options: argparse.Namespace) -> None:
    """Learn a forecast prior from several communities' histories."""
    from wikicast.forecast.api import build_prior

    _refuse_overwriting(options)
    build_prior(options.history, seed=options.seed, **dict(options.set)).save(options.output)


def _setting(text: str) -> tuple[str, Any]:
    """Parse `--set KEY=VALUE`. The value is read as YAML."""
    key, equals, value = text.partition("=")
    try:
        if equals:
            return key, yaml.safe_load(value)
    except yaml.YAMLError:
        return key, value  # a bare separator, such as | or a comma
    raise argparse.ArgumentTypeError(f"write KEY=VALUE, not '{text}'")


def _named_setting(key: str, value: str) -> tuple[str, str]:
    return key, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="wikicast", description=metadata.metadata("wikicast")["Summary"])
    parser.add_argument("--version", action="version", version=metadata.version("wikicast"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow here, with ./config.yaml; arguments go to Snakemake")

    init_parser = commands.add_parser("init", help="write a commented config and the Slurm profile")
    init_parser.add_argument(
        "source",
        nargs="?",
        help="wikimedia:NAME, a URL, a path or a quoted glob; a folder alone is where to write",
    )
    init_parser.add_argument("folder", nargs="?", help="where to write; default: the current one")
    init_parser.add_argument(
        "--corpus", action="store_true", help="the source holds documents to learn tags from"
    )
    init_parser.add_argument(
        "--contact", metavar="ADDRESS", help="your e-mail address, for the servers that are asked"
    )
    init_parser.add_argument("--mirror", metavar="URL", help="of Wikimedia's dumps")
    init_parser.set_defaults(command=init)

    predict_parser = commands.add_parser("predict", help="apply a saved model of either kind")
    predict_parser.add_argument("model", help="a folder such as results/forecast/NAME/model")
    predict_parser.add_argument(
        "input", nargs="+", help="a history, or documents to tag; - for standard input"
    )
    predict_parser.add_argument(
        "--to",
        choices=("jsonl", "csv", "mrc", "xml", "json"),
        help="the format of -o -; default: MARC as it came, other tags as jsonl, a forecast as csv",
    )
    predict_parser.add_argument("--blocks", nargs="+", help="forecast: a table of blocks, or a logging dump")
    predict_parser.add_argument("--cutoff", help="forecast: from this date; default: where activity ends")
    predict_parser.add_argument("--editors", help="forecast: a file of the names to forecast")
    predict_parser.add_argument(
        "--explain", action="store_true", help="add the reasons for each forecast or tag"
    )
    predict_parser.set_defaults(command=predict)

    eval_parser = commands.add_parser("eval", help="score a saved tagging model on labelled documents")
    eval_parser.add_argument("model", help="a folder such as results/tags/NAME/model")
    eval_parser.add_argument("input", help="documents with their labels")
    eval_parser.set_defaults(command=evaluate)

    for command in (predict_parser, eval_parser):
        command.add_argument("--limit", type=int, metavar="K", help="tags: the K best, not the decided set")
        command.add_argument("--threshold", type=float, metavar="T", help="tags: those that score T or more")
        for name, metavar, purpose in (
            ("vocabulary", "FILE", "tags: a newer edition than the model's"),
            ("language", "CODE", "tags: of the names shown"),
        ):
            setting = partial(_named_setting, name)
            command.add_argument(
                f"--{name}",
                dest="set",
                action="append",
                default=[],
                type=setting,
                metavar=metavar,
                help=purpose,
            )

    serve_parser = commands.add_parser("serve", help="serve tagging models: Annif's API, and a review page")
    add_serve_arguments(serve_parser)

    prior_parser = commands.add_parser("prior", help="learn a forecast prior from several communities")
    prior_parser.add_argument(
        "history", nargs="+", help="one for each community: a path, quoted glob or git repository"
    )
    prior_parser.add_argument("--seed", type=int, default=0, choices=range(2**31), metavar="N")
    prior_parser.set_defaults(command=prior)

    for command, endings in (
        (
            predict_parser,
            ".csv; .parquet (forecast); .jsonl (tags); .mrc, .xml or .json (MARC); - for a pipe",
        ),
        (eval_parser, ".json, for every score"),
        (prior_parser, ".json"),
    ):
        command.add_argument(
            "-o", "--output", required=command is not eval_parser, type=Path, metavar="FILE", help=endings
        )
        command.add_argument(
            "--set",
            action="append",
            default=[],
            type=_setting,
            metavar="KEY=VALUE",
            help="a setting for reading the input, as in a config: date_order=dmy",
        )
    return parser


def main() -> None:
    """Run the command that `sys.argv` names."""
    if sys.argv[1:2] == ["run"]:
        run(sys.argv[2:])
    options = _parser().parse_args()
    # Threads would change the order of sums, and with it the last digits.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with logged():
        options.command(options)
