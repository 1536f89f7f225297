# A vocabulary and at most a few decisions -> the model and its report. These rules take the place of training.

import re

COLD_START_PATTERN = "|".join(map(re.escape, COLD_STARTS)) or "(?!)"


ruleorder: start_from_names > save_tagger
ruleorder: report_names > report_tags


rule start_from_names:
    """Build a tagger from the vocabulary's names, for a corpus with no `train` and few decisions."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        vocabulary=parsed_vocabulary,
        exclusions=exclusions,
    output:
        model=directory("<results>/tags/{corpus}/model"),
        heldout="<results>/tags/{corpus}/heldout.parquet",
    log:
        "<logs>/start_from_names/{corpus}.log",
    wildcard_constraints:
        corpus=COLD_START_PATTERN,
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 200),
        runtime=scaled(10, 0.5),
    params:
        code=code_of("tagging/start_from_names"),
        plan=lambda w: PLANS[w.corpus],
        settings=lambda w: non_default_settings(CORPORA[w.corpus].tagging, CORPORA[w.corpus], SEED),
        reading=lambda w: CORPORA[w.corpus].kept_by_model(),
        files=stamp_of(exclusions),
        label_filter=lambda w: CORPORA[w.corpus].filter_settings(),
        simulated=lambda w: CORPORA[w.corpus].simulated,
    script:
        "../../scripts/tagging/start_from_names.py"


rule report_names:
    """Report on a tagger that was built from names, and score it if the documents to tag have labels."""
    input:
        corpus="<results>/tags/{corpus}/corpus.json",
        model="<results>/tags/{corpus}/model",
        predict="<results>/tags/{corpus}/predict.parquet",
        tags="<results>/tags/{corpus}/tags.jsonl",
    output:
        metrics=reported("metrics.json", "tagging_metrics", "scores"),
        page=reported("report.html", "tagging_report", "report"),
    log:
        "<logs>/report_names/{corpus}.log",
    wildcard_constraints:
        corpus=COLD_START_PATTERN,
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2000, 3),
        runtime=scaled(15, 0.3),
    params:
        code=code_of("tagging/report_names", "report/components/templates/*"),
    script:
        "../../scripts/tagging/report_names.py"
