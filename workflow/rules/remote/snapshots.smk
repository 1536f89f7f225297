# Which files wikimedia:NAME stands for. All that name one wiki share its snapshot and its downloads.

from wikicast.io.remote.addresses import CONTENT, HISTORY, WIKI_PATTERN
from wikicast.io.remote.snapshots import Snapshot
from wikicast.io.remote.web import MAX_CONNECTIONS

# No rule has an output in here, so Snakemake never deletes what was costly to fetch.
STORE = workflow.pathvars.apply("<resources>")
SNAPSHOT = "<results>/wikimedia/{dataset}/{wiki}/snapshot.json"
SNAPSHOT_FILE = "<results>/wikimedia/{dataset}/{wiki}/{date}/{file}"
WIKIS = SETTINGS.wikis()

# Locks in the store enforce the limit. This keeps the jobs that would wait for one off the cores.
if "connections" not in workflow.global_resources:
    workflow.register_resource("connections", MAX_CONNECTIONS)


def refreshes_of(wildcards):
    return sorted({entry.refresh for entry in WIKIS[wildcards.dataset, wildcards.wiki]} - {None})


def mirror_access_of(wildcards, resources):
    """Snakemake does not watch a param that takes `resources`, so another mirror reruns nothing."""
    entries = WIKIS[wildcards.dataset, wildcards.wiki]
    return max(entries, key=lambda entry: bool(entry.contact)).pick("mirror", "contact")


def snapshot_of(dataset, wiki):
    return Snapshot.load(checkpoints.choose_snapshot.get(dataset=dataset, wiki=wiki).output.snapshot)
