"""The tagging report on paper."""

from tagging_support import finished_run


def test_no_label_is_split_and_no_heading_is_stranded(browser, tmp_path_factory, worker_id, tmp_path):
    browser.open(finished_run(tmp_path_factory, worker_id) / "results/tags/town/report.html")
    assert browser.print_faults(tmp_path / "report.pdf") == []
