import pytest
import yaml
from support import ROOT, snakemake

from wikicast.config import default_yaml, load_config
from wikicast.errors import WikicastError


def test_the_default_file_is_the_definition():
    text = (ROOT / "config/config.yaml").read_text()
    assert text == default_yaml(), "run `make generated`"
    assert load_config(yaml.safe_load(text)) == load_config({})


def test_the_demo_runs_only_when_nothing_is_configured():
    demo = load_config({})
    assert demo.communities["demo"].simulated and demo.corpora["demo"].simulated
    assert load_config({"corpora": {"news": {"train": "a.jsonl"}}}).communities == {}


def test_a_community_overrides_shared_settings_for_itself():
    communities = {"a": {"history": "a", "trees": 5}, "b": {"history": "b", "forecast": {"offsets": 2}}}
    found = load_config({"forecast": {"trees": 7, "offsets": 9}, "communities": communities}).communities
    assert [(one.forecast.trees, one.forecast.offsets) for one in found.values()] == [(5, 9), (7, 2)]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"forcast": {}}, "nearest valid key is 'forecast'"),
        ({"forecast": {"tress": 1}}, "nearest valid key is 'trees'"),
        ({"forecast": {"trees": -1}}, "forecast.trees"),
        ({"forecast": {"trees": True}}, "'trees' cannot be true"),
        ({"forecast": {"quitter_share": 50}}, "between 0 and 1"),
        ({"communities": {"a": {"history": "a", "quitter_share": "auto"}}}, "list of editors"),
        ({"communities": {"a": {"history": "a", "cutof": 1}}}, "nearest valid key is 'cutoff'"),
        ({"communities": {"a": {"history": "a", "cutoff": "soon"}}}, "not a date"),
        ({"communities": {"../a": {"history": "a"}}}, "a name may hold only"),
        ({"communities": {"a": None}}, "history: this key is required"),
    ],
)
def test_faults_are_named(config, message):
    with pytest.raises(WikicastError, match=message):
        load_config(config)


def test_a_fault_stops_the_workflow_with_one_line(tmp_path):
    result = snakemake(tmp_path, {"forecast": {"tress": 1}}, check=False)
    assert result.returncode and "jobs done" not in result.stdout and "Traceback" not in result.stdout
    assert result.stdout.endswith("unknown key 'tress'; the nearest valid key is 'trees'\n")
