"""The progress display, fed Snakemake's events by hand."""

import logging
import sys

import pytest
from snakemake.settings.types import OutputSettings
from snakemake_interface_logger_plugins.common import LogEvent

from snakemake_logger_plugin_wikicast import LogHandler, LogHandlerSettings
from wikicast.errors import WikicastError
from wikicast.runtime.jobs import NOTICE, log, logged


def shown(capsys, *events, total=100):
    capsys.readouterr()
    handler = LogHandler(OutputSettings(), LogHandlerSettings())
    start = [{"event": LogEvent.WORKFLOW_STARTED}, {"event": LogEvent.RUN_INFO, "stats": {"total": total}}]
    for event in [*start, *events]:
        handler.emit(logging.makeLogRecord({"levelno": logging.INFO} | event))
    return capsys.readouterr().err


def job(log, *, local):
    return {"event": LogEvent.JOB_INFO, "jobid": 1, "rule_name": "read", "log": [str(log)], "local": local}


def progress(done):
    return {"event": LogEvent.PROGRESS, "done": done, "total": 100}


def test_off_a_terminal_there_is_a_line_for_each_quarter(capsys):
    chatter, warning = {"msg": "Select jobs to execute..."}, {"msg": "Mind", "levelno": logging.WARNING}
    lines = shown(capsys, chatter, *map(progress, range(1, 101)), warning).splitlines()
    assert lines == [*(f"{done} of 100 jobs done" for done in (0, 25, 50, 75, 100)), "Mind"]


def test_a_terminal_gets_one_line_with_a_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    text = shown(capsys, progress(50), job("read.log", local=True))
    assert "\n" not in text and text.endswith("[############............] 50 of 100 jobs  read")


@pytest.mark.parametrize("local", [True, False])
def test_only_a_cluster_jobs_notices_and_error_are_relayed(capsys, tmp_path, local):
    with pytest.raises(SystemExit), logged(tmp_path / "read.log"):
        log.info("a detail")
        log.log(NOTICE, "3 rows skipped")
        raise WikicastError("a.csv: empty")
    text = shown(capsys, job(tmp_path / "read.log", local=local), {"event": LogEvent.JOB_ERROR, "jobid": 1})
    assert text.splitlines()[1:] == ([] if local else ["3 rows skipped", "wikicast error: a.csv: empty"])


def test_a_killed_job_is_named(capsys):
    text = shown(capsys, job("gone.log", local=True), {"event": LogEvent.JOB_ERROR, "jobid": 1})
    assert "wikicast error: read failed" in text and "gone.log" in text


def test_a_dry_run_or_the_flag_leaves_the_terminal_to_snakemake():
    assert not LogHandler(OutputSettings(dryrun=True), LogHandlerSettings()).writes_to_stream
    assert not LogHandler(OutputSettings(), LogHandlerSettings(jobs=True)).writes_to_stream
