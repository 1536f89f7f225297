"""Write the pages of docs/reference that come from the code. `make generated` runs this."""

import argparse
import inspect
import json
import re
import textwrap
from pathlib import Path

from pydantic_core import to_jsonable_python

import wikicast
from wikicast import Forecaster, Tagger, cli, compare_communities
from wikicast.config import CommunityEntry, Config
from wikicast.corpus.settings import CorpusSettings
from wikicast.corpus.simulate import write_simulated_corpus
from wikicast.errors import WikicastError
from wikicast.forecast import api
from wikicast.forecast.features import definition
from wikicast.forecast.settings import ForecastSettings
from wikicast.forecast.total import forecast_total
from wikicast.history.simulate import write_simulated
from wikicast.report.forecast.notebook import CommunitySummary
from wikicast.tagging.settings import TaggingSettings

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT / "docs/reference"
PUBLIC = (
    Forecaster,
    CommunitySummary,
    compare_communities,
    Tagger,
    api.predict,
    api.build_prior,
    forecast_total,
    write_simulated,
    write_simulated_corpus,
    WikicastError,
)
SECTIONS = ("communities", "forecast", "corpora", "tagging")


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def default_text(field):
    if field.is_required():
        return "..."
    default = to_jsonable_python(field.default)
    return default if isinstance(default, str) else json.dumps(default)


def settings_table(model, leave_out=()):
    rows = [
        [f"`{name}: {default_text(field)}`", field.description]
        for name, field in model.model_fields.items()
        if name not in leave_out
    ]
    return table(["Setting and default", "Meaning"], rows)


def settings_page():
    yield "A config is YAML. `wikicast init` writes one with every setting, and an unknown key is an error."
    yield "A setting shown with `...` is required."
    yield "## Top level"
    yield settings_table(Config, leave_out=SECTIONS)
    for heading, place, model in (
        ("A community", "Under `communities`, and then the community's name.", CommunityEntry),
        ("The forecast", "Under `forecast`, or under one community for it alone.", ForecastSettings),
        ("A corpus", "Under `corpora`, and then the corpus's name.", CorpusSettings),
        ("Tagging", "Under `tagging`, or under one corpus for it alone.", TaggingSettings),
    ):
        yield from (f"## {heading}", place, settings_table(model))


def argument_row(action):
    if not action.option_strings:
        name = action.dest + (" ..." if action.nargs == "+" else "")
    elif action.nargs == 0:
        name = ", ".join(action.option_strings)
    else:
        value = action.metavar or (",".join(action.choices) if action.choices else action.dest.upper())
        name = f"{', '.join(action.option_strings)} {value}"
    is_required = action.required and action.option_strings
    return [f"`{name}`", ("required: " if is_required else "") + (action.help or "") % vars(action)]


def command_line_page():
    # argparse has no public way to list a parser's arguments.
    commands = next(action for action in cli._parser()._actions if action.metavar == "COMMAND")
    yield "`wikicast --version` prints the version, and `wikicast COMMAND --help` what follows."
    for choice in commands._choices_actions:
        parser = commands.choices[choice.dest]
        yield f"## wikicast {choice.dest}"
        yield f"{choice.help[0].upper()}{choice.help[1:]}."
        actions = [action for action in parser._actions if not isinstance(action, argparse._HelpAction)]
        if actions:
            yield table(["Argument", "Meaning"], map(argument_row, actions))
        if parser.epilog:
            yield parser.epilog


def docstring(thing):
    """Convert a numpydoc docstring to Markdown."""
    summary, *sections = re.split(r"^(\w+)\n-{4,}\n", inspect.getdoc(thing), flags=re.M)
    yield summary.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{title}**"
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
            continue
        items = []
        for head, text in re.findall(r"^(\S.*)\n?((?: +.*\n?)*)", body, re.M):
            names, _, kind = head.partition(" : ")
            meaning = " ".join(text.split())
            items.append(
                f"- `{names}`" + (f" ({kind})" if kind else "") + (f": {meaning}" if meaning else "")
            )
        yield "\n".join(items)


def signature(name, function):
    """Format a call with its defaults, and without the annotations, which the docstring puts in words."""
    full = inspect.signature(function)
    parameters = [one.replace(annotation=one.empty) for one in full.parameters.values() if one.name != "self"]
    call = textwrap.fill(f"{name}{inspect.Signature(parameters)}", 80, subsequent_indent="    ")
    return f"```text\n{call}\n```"


def public_methods(thing):
    """Map names to a class's methods, including those that it inherits from within wikicast."""
    return {
        name: getattr(thing, name)
        for base in getattr(thing, "__mro__", ())
        for name, method in vars(base).items()
        if inspect.isfunction(method) and method.__module__.startswith("wikicast") and name[0] != "_"
    }


def python_page():
    yield "[Use it from Python](../how-to/python.md) has examples."
    for thing in PUBLIC:
        name = thing.__name__
        yield f"## {name}"
        yield f"`from {'wikicast' if name in wikicast.__all__ else thing.__module__} import {name}`"
        if inspect.isfunction(thing):
            yield signature(name, thing)
        yield from docstring(thing)
        for member, method in public_methods(thing).items():
            yield from (f"### {name}.{member}", signature(member, method), *docstring(method))


def features_page():
    published = definition.PUBLISHED_COUNT
    yield (
        'A sample describes one editor at an end date. "The last X days" includes its first moment and '
        f"excludes the end date. Herring's {len(definition.PUBLISHED)} families come to {published} columns "
        f"as he lists them, though he reports 206; `blend` adds {len(definition.COLUMNS) - published}. An "
        f"event that never happened counts as {definition.NEVER_DAYS:,} days ago, and rates divide by an age "
        "of at least one day. A feature whose source column is missing is constant, and is not trained on."
    )
    rows = [
        [
            family.name if family in definition.PUBLISHED else f"{family.name} (blend only)",
            str(len(family.columns)),
            family.meaning,
            f"`{family.source}`" if family.source else "",
        ]
        for family in definition.FAMILIES
    ]
    yield table(["Family", "Columns", "What they hold", "Needs"], rows)


def rules_page():
    yield "A profile can give any rule its own resources, and `--forcerun` takes these names."
    rule = re.compile(r'^ *(?:rule|checkpoint) (\w+):\n *"""(.+?)"""', re.M | re.S)
    groups = {"Targets": [ROOT / "Snakefile"]}
    for path in sorted(ROOT.glob("workflow/rules/**/*.smk")):
        groups.setdefault(str(path.parent.relative_to(ROOT)), []).append(path)
    for heading, paths in groups.items():
        rules = rule.findall("".join(path.read_text(encoding="utf-8") for path in paths))
        if rules:
            yield f"## {heading}"
            yield table(["Rule", "Does"], [[f"`{name}`", " ".join(text.split())] for name, text in rules])


def pages():
    """Map the path of each generated page to its text."""
    notice = "<!-- Written by `make generated` from the code. Do not edit. -->"
    return {
        REFERENCE / name: "\n\n".join([f"# {title}", notice, *blocks()]) + "\n"
        for name, title, blocks in (
            ("settings.md", "Settings", settings_page),
            ("command-line.md", "Command line", command_line_page),
            ("python.md", "Python API", python_page),
            ("rules.md", "Workflow rules", rules_page),
            ("features.md", "Forecast features", features_page),
        )
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
