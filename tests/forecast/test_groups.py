"""The measures by group, against pandas."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from browser import PHONE
from history.formats import revision, write, write_repository
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, jobs_run, shared, snakemake

from wikicast import Forecaster
from wikicast.community.groups import membership
from wikicast.community.groups.breakdown import break_down
from wikicast.community.groups.organisations import organisation_of_domain, read_organisation_names
from wikicast.community.groups.summary import GroupSummary, fewest_for_half
from wikicast.community.health.monthly import monthly_table
from wikicast.community.terms import GIT
from wikicast.errors import WikicastError
from wikicast.forecast.timeline.cutoff import cut_timeline
from wikicast.history.details import DETAILS, read_details
from wikicast.history.ingest import ingest
from wikicast.report.components.page import write_page
from wikicast.report.forecast.groups import concentration_finding, groups_section

CUTOFF = pd.Timestamp("2024-01-01", tz="UTC")
LARGE = sorted(path.stem for path in (ROOT.parent / "shared/histories/large").glob("*.parquet"))


def breakdown(folder, history, by, cutoff=CUTOFF, reading=None, **options):
    ingest(history, folder / "out", cutoff=cutoff.to_pydatetime(), **reading or {})
    timeline = cut_timeline(folder / "out", int(cutoff.timestamp()))
    return break_down(folder / "out" / DETAILS, timeline, by, **options)


def totals(result):
    return result.table.groupby("group")["edits"].sum().to_dict()


def table_of(*rows, column="team"):
    """Each row is a user, their group, a day, and how many edits they made on it."""
    return pd.DataFrame(
        [
            {"user": user, column: group, "timestamp": pd.Timestamp(day, tz="UTC") + timedelta(minutes=n)}
            for user, group, day, edits in rows
            for n in range(edits)
        ]
    )


def half(amounts):
    amounts, taken = sorted(amounts), []
    while sum(taken) < sum(amounts):
        taken.append(amounts.pop())
    return len(taken)


def assert_equals_pandas(result, edits, column, cutoff, active_edits=5):
    edits = edits[edits["timestamp"] < cutoff].assign(group=lambda rows: rows[column].fillna("(none)"))
    edits["month"] = edits["timestamp"].dt.tz_localize(None).to_numpy().astype("datetime64[M]").astype(str)
    firsts = edits.sort_values(["timestamp", "group"]).drop_duplicates("user")
    each = edits.groupby(["group", "month", "user"]).size()
    expected = pd.DataFrame(
        {
            "editors": each.groupby(level=[0, 1]).size(),
            "active_editors": (each >= active_edits).groupby(level=[0, 1]).sum(),
            "newcomers": firsts.groupby(["group", "month"]).size(),
            "edits": each.groupby(level=[0, 1]).sum(),
        }
    )
    expected = expected.fillna(0).astype(int).sort_index().reset_index()
    pd.testing.assert_frame_equal(result.table.drop(columns="by"), expected, check_dtype=False)

    summary, (grouping,) = result.summary, result.summary.groupings
    year = edits[edits["month"].between(summary.first_month, summary.last_month)]
    start = np.datetime64(summary.first_month)
    before = edits[edits["month"].between(str(start - 12), str(start - 1))]
    assert summary.concentration.edits == len(year)
    assert summary.concentration.editors == year["user"].nunique()
    assert summary.concentration.absence_factor == half(year["user"].value_counts())
    assert grouping.groups_for_half == half(year[column].value_counts())
    assert len(grouping.groups) + grouping.unlisted_groups == len({*year["group"], *before["group"]})
    for group in grouping.groups:
        own, earlier = (rows[rows["group"] == group.group] for rows in (year, before))
        assert (group.edits, group.editors) == (len(own), own["user"].nunique())
        assert group.share == round(len(own) / max(len(year), 1), 4)
        assert group.newcomers == own.index.isin(firsts.index).sum()
        assert group.absence_factor == half(own["user"].value_counts())
        assert sum(group.monthly_edits[-12:]) == len(own)
        is_known = edits["month"].min() <= str(start - 12)
        assert group.edits_before == (len(earlier) if is_known else None)
        assert group.editors_before == (earlier["user"].nunique() if is_known else None)


@st.composite
def histories(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    rows, people, days = draw(st.integers(1, 600)), draw(st.integers(1, 40)), draw(st.integers(20, 1200))
    teams = np.array(["a", "NA", "=b", "it's", "ü", None], object)[: draw(st.integers(1, 6))]
    hours = np.append(-24 * days, rng.integers(-4 * days, 160, rows) * 6)  # coarse, so that some tie
    return pd.DataFrame(
        {
            "user": [f"user {number % people}" for number in rng.zipf(1.3, len(hours))],
            "timestamp": CUTOFF + pd.to_timedelta(hours, "h"),
            "team": pd.array(teams[(rng.zipf(1.5, len(hours)) - 1) % len(teams)], "str"),
        }
    )


@pytest.mark.slow
@settings(max_examples=15)
@given(histories(), st.integers(0, 15), st.integers(1, 5))
def test_every_count_equals_pandas_and_pseudonyms_only_pool(tmp_path_factory, edits, days, active_edits):
    folder, cutoff = tmp_path_factory.mktemp("groups"), CUTOFF - timedelta(days=days)
    result = breakdown(folder, edits, "team", cutoff, active_edits=active_edits)
    assert_equals_pandas(result, edits, "team", cutoff, active_edits)

    timeline = cut_timeline(folder / "out", int(cutoff.timestamp()))
    details = read_details(folder / "out", timeline.cutoff)
    pooled = break_down(details, timeline, "team", active_edits=active_edits, pseudonyms=True)
    whole = monthly_table(timeline).set_index("month").query("edits > 0")[["newcomers", "edits"]]
    for table in (result.table, pooled.table):
        assert table.groupby("month")[["newcomers", "edits"]].sum().to_dict() == whole.to_dict()
    named = pooled.table[~pooled.table["group"].isin(["(none)", "(small groups)"])]
    people = edits[edits["timestamp"] < cutoff].groupby("team")["user"].nunique()
    large = result.table[(result.table["editors"] >= 3) & (result.table["group"].map(people) >= 5)]
    assert named.to_numpy().tolist() == large.to_numpy().tolist()
    (grouping,) = pooled.summary.groupings
    assert sum(group.edits for group in grouping.groups) == result.summary.concentration.edits
    assert all(
        group.editors >= 5 and group.absence_factor >= 3 for group in grouping.groups if group.is_named
    )


@pytest.mark.parametrize("name", [name for name in LARGE if name not in ("homebrew_core", "mathoverflow")])
def test_real_organisations_equal_pandas(tmp_path, name):
    path = shared(f"histories/large/{name}.parquet")
    edits = pd.read_parquet(path).query("not is_bot and not is_anonymous and timestamp.dt.year > 1970")
    cutoff = edits["timestamp"].quantile(0.9).floor("D")
    result = breakdown(tmp_path, path, "organisation", cutoff)
    assert_equals_pandas(result, edits, "organisation", cutoff)
    assert result.summary.elephant_factor == result.summary.groupings[0].groups_for_half


def test_the_elephant_factor_of_chaoss_example():
    assert fewest_for_half(np.array([1000, 202, 90, 33, 332, 343, 42, 433])) == 2
    assert fewest_for_half(np.array([], int)) == 0


@pytest.mark.parametrize(
    ("domain", "organisation"),
    {
        "redhat.com": "redhat.com",
        "linux.intel.com": "intel.com",
        "cl.cam.ac.uk": "cam.ac.uk",
        "live.unc.edu": "unc.edu",
        "yahoo-inc.com": "yahoo-inc.com",
        "us.ibm.com": "IBM",
        "labs.ibm.com": "IBM Research",
        "hey.com": "Basecamp",
        **dict.fromkeys(["gmail.com", "yahoo.co.jp", "gmx.de", "vip.qq.com", "users.noreply.github.com"]),
        **dict.fromkeys(["localhost", "janes-macbook.local", "box.(none)", "10.0.0.1", "", "apache.org"]),
    }.items(),
)
def test_a_domain_names_an_organisation_unless_anyone_can_have_it(domain, organisation):
    names = {"ibm.com": "IBM", "labs.ibm.com": "IBM Research", "hey.com": "Basecamp", "apache.org": None}
    assert organisation_of_domain(domain, names) == organisation


def test_names_are_read_from_a_table(tmp_path):
    path = write(tmp_path / "names.csv", "\ufeffDomain;Company\r\n@IBM.com ;IBM\r\napache.org;\r\n")
    assert read_organisation_names(str(path)) == {"ibm.com": "IBM", "apache.org": None}
    for text, problem in {
        "domain,name\na.com,A\nA.com,B\n": "a.com is listed twice",
        "domain,name\njo@a.com,A\n": "is an address",
        "a.com,A\n": r"no 'domain' column; rename one\. ",
    }.items():
        with pytest.raises(WikicastError, match=problem):
            read_organisation_names(str(write(path, text)))


def repository(folder, *commits):
    """Each commit is an author, their address, its files, and its message."""
    start = datetime(2023, 6, 1, tzinfo=UTC)
    return write_repository(
        folder,
        [
            revision(
                n, user, time=start + timedelta(days=n), address=address, paths=paths.split(), comment=message
            )
            for n, (user, address, paths, message) in enumerate(commits, 1)
        ],
    )


@pytest.mark.slow
def test_commits_by_organisation_area_and_source(tmp_path):
    core = repository(
        tmp_path / "core",
        ("Ann", "ann@Linux.Acme.com", "NEWS src/a", "x"),
        ("Ann", "ann@gmail.com", "docs/a src/a src/b/c", "x"),
        ("Bo", "bo@acme.de", "README", "x"),
    )
    write(core / ".mailmap", "Ann <ann@gmail.com> <ann@linux.acme.com>\n")
    site = repository(tmp_path / "site [old]", ("Cy", "cy@globex.org", "docs/b", "x"))
    by, names = ["organisation", "area", "source"], {"acme.com": "Acme", "acme.de": "Acme"}
    result = breakdown(tmp_path, [core, site], by, organisations=names)
    assert result.table.groupby(["by", "group"])["edits"].sum().to_dict() == {
        **{("organisation", "Acme"): 2, ("organisation", "globex.org"): 1, ("organisation", "(none)"): 1},
        **{("area", "src"): 2, ("area", "docs"): 1, ("area", "(top level)"): 1},
        **{("source", "core"): 3, ("source", "site [old]"): 1},
    }
    assert result.summary.elephant_factor == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("co_authors", "expected"),
    [(False, {"Ann": 2, "Bo": 1}), (True, {"Ann": 2, "Bo": 3, "Cy Young": 1, "Di": 1})],
)
def test_co_authors_count_once_each_if_asked(tmp_path, co_authors, expected):
    def message(*people):
        return "Fix\n\n" + "".join(f"Co-authored-by: {person}\n" for person in people)

    twice = message(
        "Bo <bo@b.org>", "Bo <bo@gmail.com>", "annie <ann@a.org>", "Claude <noreply@anthropic.com>"
    )
    core = repository(
        tmp_path / "core",
        ("Ann", "ann@a.org", "a", twice),
        (
            "Ann",
            "ann@a.org",
            "a",
            message("cy <cy@old.org>", "Bo <bo@b.org>", "no address").replace("Co", "co"),
        ),
        ("Bo", "bo@b.org", "a", "commit"),
        ("renovate[bot]", "renovate[bot]@users.noreply.github.com", "a", message("Di <di@d.org>")),
    )
    write(core / ".mailmap", "Cy Young <cy@new.org> <cy@old.org>\n")
    assert totals(breakdown(tmp_path, core, "user", reading={"co_authors": co_authors})) == expected


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet", "frame"])
def test_any_column_of_any_table_and_awkward_ones_do_no_harm(tmp_path, ending):
    edits = table_of(("Ann", "NA", "2023-05-01", 2), ("Bo", None, "2023-05-02", 1), column="Sales Region")
    edits = edits.assign(ns=[0, 3, 3000], level=[1.0, np.nan, 2.5], Email=["a@x.acme.com", "a@qq.com", None])
    history = tmp_path / f"edits.{ending}"
    if ending == "csv":
        pd.concat([edits, edits[["level", "level"]].add_suffix("s")], axis=1).to_csv(
            history, index=False, float_format="%g"
        )
    elif ending == "jsonl":
        records = json.loads(edits.to_json(orient="records", date_format="iso"))
        write(history, "".join(json.dumps(row | {"body": "\ud83d", "to": [{}]}) + "\n" for row in records))
    elif ending == "parquet":
        edits.assign(blob=[b"\xff"] * 3, nested=[{"a": [1]}] * 3).to_parquet(history)
    else:
        history = edits.assign(thing=[object(), [object()], "\ud83d"], wait=pd.Timedelta(days=1), z=1j)
    table = breakdown(tmp_path, history, ["sales_region", "area", "level", "organization"]).table
    assert table.groupby("by")["group"].agg(set).to_dict() == {
        "sales_region": {"NA", "(none)"},
        "area": {"Main", "User talk", "Namespace 3000"},
        "level": {"1", "2.5", "(none)"},
        "organization": {"acme.com", "(none)"},
    }


@pytest.mark.slow
def test_an_edit_in_two_sources_counts_once_and_keeps_its_group(tmp_path):
    edits = table_of(("Ann", "red", "2023-05-01", 3))
    edits[:2].drop(columns="team").to_csv(tmp_path / "a.csv", index=False)
    edits[1:].to_csv(tmp_path / "b.csv", index=False)
    result = breakdown(tmp_path, tmp_path / "*.csv", ["team", "source"])
    assert totals(result) == {"(none)": 1, "red": 2, "a.csv": 1, "b.csv": 2}


@pytest.mark.slow
def test_a_grouping_that_the_history_lacks_is_refused(tmp_path, monkeypatch):
    ingest(table_of(("Ann", "red", "2023-05-01", 1), ("Bo", "blue", "2023-05-01", 1)), tmp_path)
    timeline = cut_timeline(tmp_path, int(CUTOFF.timestamp()))
    monkeypatch.setattr(membership, "MAX_GROUPS", 1)
    for by, problem in {
        "teams": "has no such column; remove it from `by`, or use one of: source, user, team$",
        "area": "has no folders, namespaces or `area` column",
        "organisation": "has neither e-mail addresses nor",
        "team": "makes 2 groups, and the limit is 1",
    }.items():
        with pytest.raises(WikicastError, match=f"^by: {by}: this (history )?{problem}"):
            break_down(tmp_path / DETAILS, timeline, by)


@pytest.mark.slow
def test_with_pseudonyms_no_file_names_a_small_group_or_a_person(tmp_path):
    crowd = [
        (f"p{n}", group, "2023-05-01", 1)
        for n in range(5)
        for group in ("acme.com", "User talk:Jane_Doe/2023")
    ]
    later = [(f"q{n}", "janedoe.dev", "2024-02-01", 1) for n in range(9)]
    edits = table_of(
        *crowd, *later, ("Jane Doe", "janedoe.dev", "2023-05-01", 50), ("p0", "acme.com", "2023-07-01", 7)
    )
    result = breakdown(tmp_path, edits, "team", pseudonyms=True)
    result.save(tmp_path / "groups.csv", tmp_path / "groups.json")
    assert "jane" not in "".join(path.read_text() for path in tmp_path.glob("groups.*")).lower()
    assert totals(result) == {"acme.com": 5, "(small groups)": 62}
    assert GroupSummary.load(tmp_path / "groups.json") == result.summary


@pytest.mark.slow
def test_nothing_from_the_cutoff_on_is_used(tmp_path):
    past = [("Ann", "red", "2021-05-01", 2), ("Bo", "blue", "2023-12-31 23:59:59", 1)]
    alone = breakdown(tmp_path, table_of(*past), "team")
    both = breakdown(tmp_path, table_of(*past, ("Ann", "green", "2024-01-01", 9)), "team")
    assert alone.summary == both.summary and alone.table.equals(both.table)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edits", "sentence"),
    [
        ([1] * 10, "10 people shared 10 commits about evenly"),
        ([99, 1], "1 of 2 people made 99% of the 100 commits"),
        ([3], "one person made all 3 commits"),
    ],
)
def test_the_sentence_on_concentration_covers_a_year(tmp_path, edits, sentence):
    rows = [(f"p{n}", "a", f"2023-{n + 1:02}-05", count) for n, count in enumerate(edits)]
    summary = breakdown(tmp_path, table_of(("old", "a", "2022-12-31", 50), *rows), []).summary
    assert concentration_finding(summary, GIT) == f"From January 2023 to December 2023, {sentence}."
    assert groups_section(summary, GIT) is None


def test_the_section_on_a_phone_and_on_paper(tmp_path, browser):
    name = "<b>Acme</b> editors"
    rows = [(f"p{n}", name, "2023-05-01", 1 + 50 * (n == 0)) for n in range(10)]
    rows += [
        ("Ann", "Globex", "2022-01-01", 80),
        ("Ann", "Globex", "2023-02-01", 20),
        ("Bo", None, "2023-03-01", 20),
    ]
    summary = breakdown(tmp_path, table_of(*rows, column="organisation"), "organisation").summary
    page = tmp_path / "page.html"
    write_page(page, title="T", headline="H", simulated=False, sections=[groups_section(summary, GIT)])
    assert browser.open(page, PHONE).unfold().faults() == []
    assert (
        "1 of 2 organisations made at least half of the 80 commits with a known organisation (80% of all), "
        f"so the elephant factor is 1. The largest is {name}, with 60% of all commits; 1 of its 10 people "
        "made at least half of those. The largest fall is in Globex, from 80 to 20 commits."
    ) in browser.text()
    assert browser.rows("By organisation")[:2] == [
        [name, "60%", "from 0", "1", "10", "60", "10"],
        ["Globex", "20%", "\N{MINUS SIGN}75%", "1", "1", "20", "0"],
    ]
    assert browser.open(page).print_faults(tmp_path / "page.pdf") == []


def test_the_workflow_agrees_with_python_and_a_new_grouping_trains_nothing(tmp_path):
    edits = pd.read_parquet(shared("histories/large/moby.parquet")).query("timestamp.dt.year > 2020")
    edits.to_parquet(history := tmp_path / "edits.parquet")
    names = write(tmp_path / "names.csv", "domain,organisation\no8,Acme\n")
    options = {"by": ["organisation"], "organisations": str(names), "pseudonyms": True}
    small = {"trees": 0, "offsets": 1, "backtests": 0, "smooth_models": 0}
    config = {"communities": {"moby": {"history": str(history), "shards": 2, **options, **small}}}
    targets = [f"results/forecast/moby/{file}" for file in ("groups.csv", "model")]
    snakemake(tmp_path, config, *targets, cores=1)
    table = pd.read_csv(tmp_path / targets[0])
    pd.testing.assert_frame_equal(table, Forecaster(**options).read(history).groups())
    assert "Acme" in set(table["group"])
    config["communities"]["moby"]["by"] = ["source", "is_auto"]
    assert jobs_run(snakemake(tmp_path, config, *targets, "--dry-run")) == ["look_ahead"]
