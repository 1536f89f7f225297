# Keeps the index of communities true to how a run ended.
#
# Snakemake runs no job that follows a failed one, and the index does not wait for the reports, which need
# training. So when a run ends, `finish_index` writes the index again if it must name failures or new reports.

from wikicast.config import INDEX_PAGE, INDEX_TABLE
from wikicast.history.summary import SUMMARY
from wikicast.report.index.links import has_outdated_links

INDEX_FOLDER = Path(workflow.pathvars.apply("<results>/forecast"))
INDEX_FILES = [str(INDEX_FOLDER / file) for file in (INDEX_PAGE, INDEX_TABLE)]
INDEX_STORE = f"{STORE}/index.json"


def rerun_if_reports_changed(wildcards):
    """Name no file, and force the index if its links are out of date."""
    if workflow.is_main_process and has_outdated_links(INDEX_FOLDER):
        workflow.dag.forcefiles.update(INDEX_FILES)
    return []


def finish_index():
    """If the run was to make the index, have it name the communities that failed, and link the new reports."""
    job = next((job for job in workflow.dag.jobs if job.rule.name == "index_communities"), None)
    if job is None or job in workflow.scheduler.failed:
        return
    failures, unmade = failures_by_community(), unmade_files()
    if not (failures or unmade.intersection(INDEX_FILES) or has_outdated_links(INDEX_FOLDER)):
        return

    from wikicast.report.index.build import failed_row, read_row, with_last_edit, write_index

    def row(name):
        community, folder = COMMUNITIES[name], INDEX_FOLDER / name
        if name not in failures:
            return read_row(folder)
        failed = failed_row(name, failures[name], community.cutoff, simulated=community.simulated)
        return failed if str(folder / SUMMARY) in unmade else with_last_edit(failed, folder)

    for file in INDEX_FILES:
        Path(file).unlink(missing_ok=True)  # if writing fails, no older index passes for this run's
    if failures:
        workflow.persistence.cleanup(job)  # so that the next run makes it again
    write_index(INDEX_FOLDER, map(row, COMMUNITIES), INDEX_STORE)
