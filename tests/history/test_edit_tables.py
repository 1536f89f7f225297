"""Edit tables: times, cells, who counts, narrowing, and what must never change a result."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from history import formats
from history.formats import read, when, write, write_table
from hypothesis import given, settings
from hypothesis import strategies as st

from wikicast.errors import WikicastError
from wikicast.history.ingest import ingest
from wikicast.history.readers import read as readers
from wikicast.history.readers.times import microseconds, parse_time
from wikicast.history.settings import ReadOptions


def read_csv(tmp_path, text, **options):
    return read(tmp_path, write(tmp_path / "edits.csv", text), **options)


def by(*users):
    return "user,timestamp\n" + "".join(f"{user},2020-01-01\n" for user in users)


@pytest.mark.parametrize(
    "text",
    [
        *["2020-01-31T14:05:00Z", "2020-01-31 14:05", "2020-01-31T15:05:00+01:00", "2020-01-31 14:05:00 UTC"],
        *["20200131140500", "202001311405", "20200131T140500Z", "2020/1/31 14:05", "2020年1月31日 14:05"],
        *["1580479500", "1580479500.0", "1580479500000", "1580479500000000", "1580479500000000000"],
        *[
            "31/01/2020 14:05",
            "1/31/2020 2:05 PM",
            "31.01.2020, 14:05:00",
            "31.1.20 14.05",
            "31-01-2020 14:05",
        ],
        *["14:05, 31 January 2020 (UTC)", "Jan 31, 2020 2:05 pm", "31-Jan-20 14:05", "43861.586805556"],
        *["Fri, 31 Jan 2020 09:05:00 EST", "Fri Jan 31 15:05:00 2020 +0100", "2020-01-31 16:05 GMT+2"],
        "2020-01-31 15:05:00 +0100",
    ],
)
def test_spellings_of_one_time(tmp_path, text):
    readers.read_source(
        write(tmp_path / "a.csv", f'user,date\nAnn,"{text}"\n'), tmp_path, "edits", ReadOptions()
    )
    assert pd.read_parquet(tmp_path / "edits.parquet")["time"].tolist() == [
        microseconds(when("2020-01-31T14:05"))
    ]


@given(
    st.datetimes(datetime(1980, 1, 1), datetime(2060, 1, 1)).map(
        lambda t: t.replace(microsecond=0, tzinfo=UTC)
    ),
    st.sampled_from(["%Y%m%d%H%M%S", "%d/%m/%Y %T", "%d.%m.%y %T", "%d %b %Y %I:%M:%S %p", "%c", "s", "ms"]),
)
@settings(max_examples=300)
def test_any_time_comes_back(moment, pattern):
    epochs = {"s": f"{moment.timestamp():.0f}", "ms": f"{moment.timestamp() * 1000:.0f}"}
    assert parse_time(epochs.get(pattern) or moment.strftime(pattern), lambda: "dmy") == microseconds(moment)


@pytest.mark.parametrize(
    "text", ["yesterday", "March 2020", "14:05", "2020", "2020-02-30", "2.02E+13", "2020-01-31 14:05 IST"]
)
def test_what_is_no_whole_time_is_refused(tmp_path, text):
    with pytest.raises(WikicastError, match=r"edits.csv, line 3: .* in column 'Date' is not a whole date"):
        read_csv(tmp_path, f"user,Date\nAnn,2020-01-01\nBo,{text}\n")


@pytest.mark.parametrize(
    "text", ["Tue Mar 2 02:30:00 2021 +51800", "2021-03-02 02:30 -2500", "2 Mar 2021 2:30 XYZ"]
)
def test_an_odd_zone_is_blamed(tmp_path, text):
    with pytest.raises(WikicastError, match="its time zone is unknown or impossible"):
        read_csv(tmp_path, f"user,date\nAnn,{text}\n")


@pytest.mark.parametrize("column", ["author", "user", "actor"])
def test_an_editor_given_as_an_object_is_their_login(tmp_path, column):
    rows = [{column: {"name": f"Jo {n}", "login": "jo", "stars": n}, "date": "2020-01-01"} for n in (1, 2)]
    assert read(tmp_path, write_table(tmp_path / "edits.jsonl", rows))["user"] == ["jo", "jo"]


def test_day_and_month_are_settled_by_the_whole_file_or_by_the_user(tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "TABLE_BATCH_ROWS", 1)
    text = "user,timestamp\nAnn,01/02/2020\nBo,03/04/2020\n"
    with pytest.raises(WikicastError, match=r"line 2: '01/02/2020' .* is ambiguous.*`date_order: dmy`"):
        read_csv(tmp_path, text)
    assert read_csv(tmp_path, text, date_order="mdy")["timestamp"][0] == when("2020-01-02")
    assert read_csv(tmp_path, text + "Cy,13/04/2020\n")["timestamp"][0] == when("2020-02-01")
    with pytest.raises(WikicastError, match=r"line 5: .* another order than the rest"):
        read_csv(tmp_path, text + "Cy,13/04/2020\nDi,04/13/2020\n")


def test_date_and_time_in_two_columns(tmp_path):
    history = read_csv(tmp_path, "Editor;Date;Time\nAnn;31.01.2020;9:05\nBo;01.02.2020;\n")
    assert history["timestamp"] == [when("2020-01-31T09:05"), when("2020-02-01")]


def test_rows_without_a_possible_time_are_counted(tmp_path):
    history = read_csv(tmp_path, by("Ann") + "Total,\nBo,2918-01-01\nCy,1970-01-01\n")
    assert history.skipped == {"impossible_time": 2, "no_time": 1}
    assert history.summary["last"] == history.summary["source_last"] == "2020-01-01T00:00:00Z"


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize("column", ["user", "user_id"])
def test_names_stay_text(tmp_path, ending, column):
    users = ["007", "7", "NA", "None", "null"]
    path = write_table(tmp_path / f"edits.{ending}", [{column: u, "timestamp": "2020-01-01"} for u in users])
    assert read(tmp_path, path)["user"] == users


def test_one_name_or_title_in_two_unicode_spellings(tmp_path):
    composed, apart = "\u00c9mile Zo", "E\u0301mile\u00a0Zo"
    text = f"user,timestamp,page\n{apart},2020-01-01,{composed}\n{composed},2020-01-02,{apart}\n"
    blocks = write(tmp_path / "blocks.csv", "user,start,end\nUser:\u00c9mile_Zo,2020-02-01,\n")
    history = read_csv(tmp_path, text, blocks=blocks)
    assert (history["user"], len(set(history["page"])), len(history.blocks)) == ([apart, apart], 1, 1)
    assert read_csv(tmp_path, text, bots=[composed]).skipped == {"bot": 2}


def test_numbers_as_spreadsheets_write_them(tmp_path):
    cells = ["1.200", "1 200", "1200.0", "1.2E+03", "(1,200)", "1200-", "\N{MINUS SIGN}1200", "n/a"]
    text = "user;timestamp;delta;rev_id\n" + "".join(
        f"Ann;2020-01-01;{cell};1.00{n}E+03\n" for n, cell in enumerate(cells)
    )
    history = read_csv(tmp_path, text)
    assert history["size_change"] == [1200] * 4 + [-1200] * 3 + [None]
    assert history["revision_id"] == list(range(1000, 1008))
    with pytest.raises(WikicastError, match="an id that a spreadsheet has rounded"):
        read_csv(tmp_path, "user,timestamp,rev_id\nAnn,2020-01-01,1.23457E+11\n")


def test_a_dataframe_of_mixed_and_missing_values(tmp_path):
    frame = pd.DataFrame({"user": [7, "007", None], "timestamp": 1580479500, "page": [1.0, None, 2.0]})
    history = read(tmp_path, frame)
    assert (history["user"], history["page"], history.skipped) == (["007", "7"], [None, 1], {"hidden": 1})


def test_columns_maps_and_ignores(tmp_path):
    text = 'Who,When,user,minor,Bytes\nAnn,2020-01-01,x,perhaps,"1,234"\n'
    columns = {"user": "who", "timestamp": "When", "size_change": "Bytes"}
    with pytest.raises(WikicastError, match=r"line 2: 'perhaps' in column 'minor' .*\{is_minor: null\}"):
        read_csv(tmp_path, text, columns=columns)
    history = read_csv(tmp_path, text, columns=columns | {"is_minor": None})
    assert (history["user"], history["size_change"], history["is_minor"]) == (["Ann"], [1234], [None])
    with pytest.raises(WikicastError, match="nearest valid key is 'timestamp'"):
        read_csv(tmp_path, text, columns={"timestmp": "When"})
    with pytest.raises(WikicastError, match="no column 'Id'"):
        read_csv(tmp_path, by("Ann"), columns={"user_id": "Id"})


def test_bots_by_name(tmp_path):
    bots = ["ClueBot NG", "SineBot", "Xqbot", "FANDOMbot", "Luckas-bot", "dependabot[bot]", "Citation bot"]
    bots += ["BotMultichill", "AnomieBOT", "Yobot2", "MediaWiki default", "TalbotBot"]
    people = [
        "Talbot",
        "TALBOT",
        "jtalbot",
        "Abbot",
        "Abbott",
        "John Cabot",
        "Botticelli",
        "Botond",
        "Robotnik",
    ]
    people += ["Marie Thibot", "Sabotage", "bottle", "BOTHA", "Turbot"]
    people += ["Maël Le Bot", "P. Bot", "R. Thibot", "Anne-Marie de Lorbot", "eva.lorbot@x.org", "Bors"]
    bots += ["Copilot", "copilot-swe-agent", "bors", "GitHub Action", "renovate", "Helpful Pixie Bot"]
    assert read_csv(tmp_path, by(*bots, *people))["user"] == sorted(people)


def test_flags_overrule_names_and_lists_overrule_flags(tmp_path):
    text = "user,timestamp,is_bot\n" + "".join(
        f"{user},2020-01-01,{flag}\n"
        for user, flag in [
            ("Jan Bot", "no"),
            ("Sweeper", "yes"),
            ("Auto Mate", "no"),
            ("RoBot", ""),
            ("Al", 1),
        ]
    )
    bots = write(tmp_path / "bots.txt", "Auto_Mate\n")
    assert read_csv(tmp_path, text, bots=str(bots), humans=["RoBot", "Al"])["user"] == [
        "Al",
        "Jan Bot",
        "RoBot",
    ]


def test_every_account_left_out_is_listed(tmp_path):
    users = ["Ann", "SineBot", "SineBot", "=Sweep", "Guest (7)", "Guest 8", "192.0.2.1", "192.0.2.2"]
    text = by(*users).replace("timestamp", "timestamp,is_bot") + "Tidy,2020-01-01,yes\n"
    history = read_csv(tmp_path, text, bots=["=Sweep"], temporary_names="Guest ($1)")
    assert (history["user"], history.summary["accounts_left_out"]) == (["Ann", "Guest 8"], 4)
    assert (tmp_path / "out/left_out.csv").read_text().splitlines() == [
        "user,reason,evidence,edits,edits_counted",
        "SineBot,bot,name,2,0",
        "'=Sweep,bot,bots setting,1,0",
        "Guest (7),temporary,,1,0",
        "Tidy,bot,flag,1,0",
        ",anonymous,,2,",
    ]
    assert read_csv(tmp_path, text, temporary_names=["Guest_*"]).skipped["temporary"] == 2


def test_unregistered_editors(tmp_path):
    history = read_csv(
        tmp_path,
        "contributor_name,contributor_id,timestamp\n"
        + "".join(
            f"{who},2020-01-01\n"
            for who in [
                "Anonymous,192.0.2.1",
                "2001:DB8::1,",
                ",0",
                ",",
                "en>Al,",
                "~2025-1-2,4",
                "A <a@b.c>,5",
            ]
        ),
    )
    assert history.skipped == {"anonymous": 3, "hidden": 1, "imported": 1, "temporary": 1}
    assert history["user"] == ["A <a@b.c>"]


def test_a_renamed_editor_is_one_and_namesakes_are_two(tmp_path):
    rows = ["1,Old,2020-01-01", "1,New,2020-01-02", ",Old,2020-01-03", "3,Sam,2020-01-01", "2,Sam,2020-01-05"]
    blocks = write(tmp_path / "blocks.csv", "user,start,end\nOld,2020-02-01,infinity\n2,2020-02-01,\n")
    history = read_csv(tmp_path, "user_id,user_name,timestamp\n" + "\n".join(rows), blocks=blocks)
    assert history["user"] == ["New", "New", "New", "Sam", "Sam #2"]
    assert history.blocks == [("New", when("2020-02-01"), None), ("Sam #2", when("2020-02-01"), None)]


def test_only_a_shared_revision_id_makes_a_duplicate(tmp_path):
    header = "user,timestamp,rev_id\n"
    history = read_csv(
        tmp_path, header + "".join(f"Ann,2020-01-01,{n}\n" for n in ["", "", 0, 0, 5, 5, "ab"])
    )
    assert (len(history.edits), history.skipped) == (6, {"duplicate": 1})
    with pytest.raises(WikicastError, match=r"two different edits.*revision id 1;"):
        read_csv(tmp_path, header + "Ann,2020-01-01,1\nBo,2020-01-02,1\n")


def test_narrowing(tmp_path):
    pages = [("Apple_pie", 0), ("Apple_pie", "Talk"), ("User_interface", 0), ("Pear", 0), ("Ann", 2)]
    text = "user,timestamp,page_title,namespace\n" + "".join(
        f"E{n},2020-01-0{n},{title},{namespace}\n" for n, (title, namespace) in enumerate(pages, 1)
    )
    assert len(set(read_csv(tmp_path, text)["page"])) == 5
    history = read_csv(tmp_path, text, namespaces=[0, 1])
    assert (history["user"], history.skipped) == (["E1", "E2", "E3", "E4"], {"other_namespace": 1})
    assert (history.summary["last"][:10], history.summary["source_last"][:10]) == ("2020-01-04", "2020-01-05")
    assert read_csv(tmp_path, text, pages=["apple pie", "User:Ann", "Plum"])["user"] == ["E1", "E5"]
    listed = write(tmp_path / "project.csv", "Class,Title\nB,Talk:Apple pie\n")
    assert read_csv(tmp_path, text, pages=str(listed))["user"] == ["E2"]
    with pytest.raises(WikicastError, match="none of `pages`"):
        read_csv(tmp_path, text, pages=["Plum"])
    with pytest.raises(WikicastError, match="no edit has a namespace"):
        read_csv(tmp_path, by("Ann"), namespaces=[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,start,end\nAnn,2020-02-01,2020-01-01\n", "line 2: .* is before the block's start"),
        ("user,start,end\nAnn,,\n", "line 2: .* give the block's start"),
        ("user,start,finish\nAnn,2020-02-01,2020-03-01\n", "no 'end' column"),
    ],
)
def test_faulty_blocks(tmp_path, text, message):
    with pytest.raises(WikicastError, match=f"blocks.csv.*{message}"):
        read_csv(tmp_path, by("Ann"), blocks=write(tmp_path / "blocks.csv", text))


def test_nothing_to_read(tmp_path):
    with pytest.raises(WikicastError, match="there are no edits"):
        read_csv(tmp_path, by())
    with pytest.raises(WikicastError, match=r"\*.xml: no file matches"):
        read(tmp_path, tmp_path / "*.xml")
    summary = read_csv(tmp_path, by("SineBot")).summary
    assert (summary["edits"], summary["first"], summary["skipped"]) == (0, None, {"bot": 1})


ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "user": st.sampled_from(["Ann", "ann", "Émile", "7", "SineBot", "192.0.2.1"]),
            "timestamp": st.sampled_from(["2020-01-01", "2020-01-02", "2020-01-03"]),
            "page": st.sampled_from(["", "1", "A", "B"]),
            "is_minor": st.sampled_from(["", "1", "0"]),
            "is_bot": st.sampled_from(["", "", "1", "0"]),
        }
    ),
    min_size=2,
    max_size=12,
)


@given(ROWS, st.randoms())
@settings(max_examples=12)
def test_row_order_file_splitting_and_later_rows_change_nothing(rows, random):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        whole = read(folder, write_table(folder / "whole.csv", rows))
        assert whole["user"] == sorted(whole["user"])
        random.shuffle(rows)
        parts = [write_table(folder / "a.jsonl", rows[::2]), write_table(folder / "b.parquet", rows[1::2])]
        split = read(folder, parts, overlap="separate")
        assert (split.edits, split.summary) == (whole.edits, whole.summary)
        if earlier := [row for row in rows if row["timestamp"] < "2020-01-03"]:
            kept = [edit for edit in whole.edits if edit["timestamp"] < when("2020-01-03")]
            assert read(folder, write_table(folder / "earlier.csv", earlier)).edits == kept


def test_later_revisions_never_change_a_dumps_earlier_ones(tmp_path):
    revisions, _ = formats.simulated()
    cutoff = revisions[700]["time"]
    whole = read(tmp_path, write(tmp_path / "dump.xml", formats.dump_xml(revisions, 3)))
    earlier = formats.dump_xml([r for r in revisions if r["time"] < cutoff], 3)
    kept = [edit for edit in whole.edits if edit["timestamp"] < cutoff]
    assert read(tmp_path, write(tmp_path / "dump.xml", earlier)).edits == kept


@pytest.mark.parametrize("seed", range(3))
def test_only_a_pages_earliest_revision_without_a_parent_created_it(tmp_path, seed):
    rng = np.random.default_rng(seed)
    edits = pd.DataFrame(
        {
            "user": "Ann",
            "timestamp": pd.Timestamp("2020-01-01", tz="UTC")
            + pd.to_timedelta(rng.integers(4, size=200), "h"),
            "page": rng.integers(1, 50, 200),
            "revision_id": rng.permutation(200) + 1,
            "parent_id": rng.integers(2, size=200),
        }
    ).sort_values(["timestamp", "revision_id"])
    ingest(edits.sample(frac=1, random_state=seed), tmp_path)
    expected = (edits["parent_id"] == 0) & ~edits["page"].duplicated()
    assert pd.read_parquet(tmp_path / "edits.parquet")["is_new"].tolist() == expected.tolist()
