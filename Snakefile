# wikicast: forecasts for the configured communities, tags for the configured corpora.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.snakefile).parent


configfile: ROOT / "config/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/remote/wikimedia.smk"
include: "workflow/rules/history/ingest.smk"
include: "workflow/rules/history/combine.smk"
include: "workflow/rules/forecast/inputs.smk"
include: "workflow/rules/forecast/train.smk"
include: "workflow/rules/forecast/shards.smk"
include: "workflow/rules/forecast/outlook.smk"
include: "workflow/rules/forecast/contacts.smk"
include: "workflow/rules/forecast/report.smk"
include: "workflow/rules/forecast/index.smk"
include: "workflow/rules/corpus/inputs.smk"
include: "workflow/rules/corpus/vocabulary.smk"
include: "workflow/rules/corpus/shards.smk"
include: "workflow/rules/corpus/ingest.smk"
include: "workflow/rules/tagging/inputs.smk"
include: "workflow/rules/tagging/shards.smk"
include: "workflow/rules/tagging/train.smk"
include: "workflow/rules/tagging/embeddings.smk"
include: "workflow/rules/tagging/report.smk"
include: "workflow/rules/tagging/cold_start.smk"
include: "workflow/rules/slurm.smk"
include: "workflow/rules/reruns.smk"
include: "workflow/rules/failures.smk"


rule ingest:
    """Read and summarise the sources."""
    input:
        collect("<results>/forecast/{community}/history.json", community=COMMUNITIES),
        collect("<results>/tags/{corpus}/corpus.json", corpus=CORPORA),


rule outlook:
    """The index of communities, and each one's health, outlook and groups. It trains no per-editor model."""
    input:
        collect("<results>/forecast/{community}/history.json", community=COMMUNITIES),
        collect(rules.look_ahead.output, community=COMMUNITIES),
        rules.index_communities.output if COMMUNITIES else [],


rule outlook_reports:
    """As outlook, with a report of each community for the index to link to. It trains no model either."""
    input:
        rules.outlook.input,
        collect(rules.report_outlook.output, community=COMMUNITIES),


rule forecast:
    """Forecasts and their models."""
    input:
        collect(
            "<results>/forecast/{community}/{file}",
            community=COMMUNITIES,
            file=["forecast.csv", "contacts.csv", "newcomers.csv", "cohorts.csv", "importance.csv", "model"],
        ),
        rules.outlook.input,
        collect(
            "<results>/forecast/{community}/submission.csv",
            community=[name for name in COMMUNITIES if COMMUNITIES[name].forecast.submission],
        ),


rule tag:
    """Tags and their models."""
    input:
        collect(
            "<results>/tags/{corpus}/{file}",
            corpus=CORPORA,
            file=["corpus.json", "tags.jsonl", "tags.csv", "model"],
        ),


rule all:
    """Everything."""
    default_target: True
    input:
        rules.forecast.input,
        rules.tag.input,
        collect("<results>/forecast/{community}/report.html", community=COMMUNITIES),
        collect("<results>/tags/{corpus}/report.html", corpus=CORPORA),
