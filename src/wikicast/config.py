"""The config's schema. `python -m wikicast.config` prints config/config.yaml from it."""

import json
import os
import re
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import yaml
from pydantic import Field, TypeAdapter, model_validator

from wikicast.corpus.settings import CorpusSettings
from wikicast.each import expand_each
from wikicast.errors import WikicastError
from wikicast.forecast.settings import ForecastSettings
from wikicast.history.settings import HistorySettings, Moment
from wikicast.inputs import overwritten_input
from wikicast.io.remote.addresses import CONTENT, HISTORY, WIKIMEDIA, Dataset, wiki_of
from wikicast.runtime.settings import SeedSettings, Settings, refuse_unknown_keys
from wikicast.tagging.settings import TaggingSettings

# Names become folders and wildcards.
NAME_PATTERN = r"\w[\w.-]{0,99}"
DEMO = "demo"
# The index of communities, which lies beside their folders.
INDEX_PAGE, INDEX_TABLE = "index.html", "communities.csv"
_ANY: TypeAdapter[Any] = TypeAdapter(Any)


class CommunityEntry(HistorySettings):
    """The settings of one entry of `communities`, apart from its forecast settings."""

    each: bool = Field(False, description="make a community of each match of `history`, named after it")


class CommunityConfig(HistorySettings):
    """One community: where its history is, and its merged forecast settings."""

    forecast: ForecastSettings

    @model_validator(mode="after")
    def _settings_fit_together(self) -> Self:
        self.forecast.check_complete()
        return self


class CorpusConfig(CorpusSettings):
    """One entry of `corpora`: where its documents are, and its merged tagging settings."""

    tagging: TaggingSettings


class Config(SeedSettings):
    """The whole config, with the shared sections merged into each community and corpus."""

    # The shared sections come first, so that a fault in one is reported there and not under a community.
    forecast: ForecastSettings = ForecastSettings()
    tagging: TaggingSettings = TaggingSettings()
    cutoff: Moment | None = Field(None, description="the cutoff of every community that sets none")
    communities: dict[str, CommunityConfig] = Field({})
    corpora: dict[str, CorpusConfig] = Field({})
    pathvars: dict[str, str] = Field({}, description="other folders for results, logs and resources")

    @property
    def results(self) -> Path:
        """The folder of all results."""
        return Path(self.pathvars.get("results", "results"))

    def folders(self) -> dict[Path, CommunityConfig | CorpusConfig]:
        """Map each results folder to its community or corpus."""
        return {self.results / "forecast" / name: entry for name, entry in self.communities.items()} | {
            self.results / "tags" / name: entry for name, entry in self.corpora.items()
        }

    def wikis(self) -> dict[tuple[Dataset, str], list[CommunityConfig | CorpusConfig]]:
        """Map each dataset and wiki that is given as wikimedia:NAME to the entries that name it."""
        found: dict[tuple[Dataset, str], list[CommunityConfig | CorpusConfig]] = {}
        for entry in self.folders().values():
            dataset, locations = (
                (HISTORY, [*entry.history, *entry.blocks])
                if isinstance(entry, CommunityConfig)
                else (CONTENT, [*entry.train])
            )
            for wiki in set(filter(None, map(wiki_of, locations))):
                found.setdefault((dataset, wiki), []).append(entry)
        return found

    @model_validator(mode="after")
    def _one_mirror_for_a_wiki(self) -> Self:
        for (_, wiki), entries in self.wikis().items():
            if len({entry.mirror for entry in entries}) > 1:
                raise ValueError(
                    f"{WIKIMEDIA}{wiki} is fetched once for all that name it; give them one `mirror`"
                )
        return self

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = {key: value for key, value in given.items() if value is not None}
        communities = expand_each(
            _with_shared(given, "communities", CommunityEntry, "forecast", ForecastSettings)
        )
        shared = {"cutoff": given.get("cutoff")}
        return given | {
            "communities": {
                check_community_name(name): shared | entry for name, entry in communities.items()
            },
            "corpora": _with_shared(given, "corpora", CorpusSettings, "tagging", TaggingSettings),
        }


def _check_name(name: str, place: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise ValueError(f"{place}: a name may hold only letters, digits, '_', '-' and '.'")


def check_community_name(name: str) -> str:
    """Return the name, or raise `ValueError` if it cannot be that of a folder beside the index."""
    _check_name(name, f"communities.{name}")
    if name in (INDEX_PAGE, INDEX_TABLE):
        raise ValueError(f"communities.{name}: the index of communities has this name; choose another")
    return name


def _with_shared(
    given: dict[str, Any], group: str, own: type[Settings], section: str, shared: type[Settings]
) -> dict[str, Any]:
    """Give each entry of `group` the shared `section`, under its own overrides, nested or not."""
    entries = {}
    for name, entry in _mapping(given.get(group), group).items():
        place = f"{group}.{name}"
        _check_name(str(name), place)
        entry = _mapping(entry, place)
        try:
            refuse_unknown_keys(entry, [*own.model_fields, section, *shared.model_fields])
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None
        overrides = {key: value for key, value in entry.items() if key in shared.model_fields}
        overrides |= _mapping(entry.get(section), f"{place}.{section}")
        entries[str(name)] = {key: value for key, value in entry.items() if key in own.model_fields} | {
            section: _merged(_mapping(given.get(section), section), overrides)
        }
    return entries


def _mapping(value: Any, place: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise ValueError(f"{place}: expected indented `key: value` lines, not {value!r}")
    return dict(value or {})


def _merged(base: Any, override: Any) -> Any:
    if isinstance(base, dict) and isinstance(override, dict):
        return base | {key: _merged(base.get(key), value) for key, value in override.items()}
    return override


def is_demo(given: Mapping[str, Any]) -> bool:
    """Tell whether the run is the demo, which it is if no community or corpus is configured."""
    return not given.get("communities") and not given.get("corpora")


def load_config(given: Mapping[str, Any]) -> Config:
    """Check a merged config and fill in its defaults."""
    if is_demo(given):
        given = {
            **given,
            "communities": {
                DEMO: {
                    "history": f"<results>/forecast/{DEMO}/simulated/edits.parquet",
                    "blocks": f"<results>/forecast/{DEMO}/simulated/blocks.csv",
                    "simulated": True,
                }
            },
            "corpora": {
                DEMO: {
                    "train": f"<results>/tags/{DEMO}/simulated/train.jsonl",
                    "predict": f"<results>/tags/{DEMO}/simulated/predict.jsonl",
                    "simulated": True,
                }
            },
        }
    return Config.checked(given, "config")


def refuse_inputs_among_results(config: Config) -> None:
    """Refuse a community or corpus that has an input in its own results folder, which a run overwrites."""
    for folder, entry in config.folders().items():
        if path := overwritten_input(folder, entry.model_dump()):
            raise WikicastError(f"{path}: this input is in {folder}, which a run overwrites; move it out")
        documents = [*entry.train, entry.predict] if isinstance(entry, CorpusConfig) else []
        for location in filter(None, documents):
            if folder.resolve().is_relative_to(os.path.realpath(os.path.expanduser(location))):  # noqa: PTH111
                raise WikicastError(
                    f"{location}: this folder holds {folder}, which a run overwrites and would then read; "
                    "move the documents to a folder of their own"
                )


class ConfigEntry(NamedTuple):
    """A community or a corpus, to be written into a config."""

    group: str
    name: str
    given: Mapping[str, str]

    def lines(self) -> list[str]:
        """Format the entry as indented YAML."""
        text = yaml.safe_dump(
            {self.name: dict(self.given)}, sort_keys=False, allow_unicode=True, width=10_000
        )
        return [f"  {line}" for line in text.splitlines()]


def _yaml_lines(
    model: type[Settings], indent: str, only: str | None = None, but: Container[str] = ()
) -> Iterator[str]:
    for name, field in model.model_fields.items():
        if only not in (None, name) or name in but:
            continue
        if isinstance(field.default, Settings):
            yield f"{indent}{name}:" + (f"  # {field.description}" if field.description else "")
            yield from _yaml_lines(type(field.default), indent + "  ")
        else:
            value = "..." if field.is_required() else json.dumps(_ANY.dump_python(field.default, mode="json"))
            value = re.sub(r'^"([a-z][a-z_-]+)"$', r"\1", value)
            yield f"{indent}{name}: {value}  # {field.description}"


def default_yaml(entry: ConfigEntry | None = None) -> str:
    """Write every setting with its default and its comment. `entry` replaces its group's example."""
    heading = [
        "# Every setting and its default. Put your own in a file, and pass it with --configfile.",
        "# With no community and no corpus, the run is a demo on simulated data.",
    ]
    lines = [
        *(["# Every setting and its default. Remove a line's # to set it."] if entry else heading),
        "",
        *_yaml_lines(Config, "", "seed"),
        *_yaml_lines(Config, "", "cutoff"),
        *_yaml_lines(Config, "", "pathvars"),
    ]
    for group, example, own, section in (
        ("communities", "mywiki", CommunityEntry, "forecast"),
        ("corpora", "news", CorpusSettings, "tagging"),
    ):
        start, given = (
            (entry.lines(), entry.given) if entry and entry.group == group else ([f"#  {example}:"], {})
        )
        lines += ["", f"{group}:", *start, *_yaml_lines(own, "#    ", but=given)]
        lines += [f"#    {section}: {{}}  # any {section} setting below, for this one alone", ""]
        lines += _yaml_lines(Config, "", section)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(default_yaml(), end="")
