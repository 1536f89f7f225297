# Tags -> their spreadsheets, metrics.json and report.html.


rule export_tags:
    """Write the tags for a spreadsheet, and as a submission to WISE 2014."""
    input:
        tags="<results>/tags/{corpus}/tags.jsonl",
    output:
        table="<results>/tags/{corpus}/tags.csv",
        submission="<results>/tags/{corpus}/submission.csv",
    log:
        "<logs>/export_tags/{corpus}.log",
    localrule: True
    conda:
        CONDA_ENV
    params:
        code=code_of("tagging/export_tags"),
    script:
        "../../scripts/tagging/export_tags.py"


rule tag_with_svm:
    """The baseline: a tuned linear SVM's tags, for the documents that will be scored."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        predict="<results>/tags/{corpus}/predict.parquet",
    output:
        svm="<results>/tags/{corpus}/baseline/svm.json",
    log:
        "<logs>/tag_with_svm/{corpus}.log",
    benchmark:
        "<logs>/tag_with_svm/{corpus}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 60),
        runtime=scaled(30, 3),
    params:
        code=code_of("tagging/tag_with_svm"),
        aim=lambda w: CORPORA[w.corpus].tagging.aim,
        time_ordered=lambda w: CORPORA[w.corpus].time_ordered,
        seed=SEED,
    script:
        "../../scripts/tagging/tag_with_svm.py"


rule score_tags:
    """Score the tags; if the documents to tag have no labels, score the held-out training documents."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        predict="<results>/tags/{corpus}/predict.parquet",
        tags="<results>/tags/{corpus}/tags.jsonl",
        heldout="<results>/tags/{corpus}/heldout.parquet",
        svm=lambda w: rules.tag_with_svm.output.svm if CORPORA[w.corpus].baseline else [],
    output:
        metrics=report(
            "<results>/tags/{corpus}/metrics.json",
            caption="../../report/tagging_metrics.rst",
            category="Tags",
            labels={"corpus": "{corpus}", "file": "scores"},
        ),
    log:
        "<logs>/score_tags/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 10),
        runtime=scaled(10, 0.05),
    params:
        code=code_of("tagging/score_tags"),
        aim=lambda w: CORPORA[w.corpus].tagging.aim,
        simulated=lambda w: CORPORA[w.corpus].simulated,
        seed=SEED,
    script:
        "../../scripts/tagging/score_tags.py"


rule report_tags:
    """Write the page, and the training labels that look missing or wrong."""
    input:
        corpus="<results>/tags/{corpus}/corpus.json",
        metrics="<results>/tags/{corpus}/metrics.json",
        members="<results>/tags/{corpus}/members.json",
        names="<results>/tags/{corpus}/label_names.json",
        train="<results>/tags/{corpus}/train.parquet",
        predict="<results>/tags/{corpus}/predict.parquet",
        tags="<results>/tags/{corpus}/tags.jsonl",
        heldout="<results>/tags/{corpus}/heldout.parquet",
    output:
        page=report(
            "<results>/tags/{corpus}/report.html",
            caption="../../report/tagging_report.rst",
            category="Tags",
            labels={"corpus": "{corpus}", "file": "report"},
        ),
        missing=report(
            "<results>/tags/{corpus}/missing_labels.csv",
            caption="../../report/tagging_missing.rst",
            category="Tags",
            labels={"corpus": "{corpus}", "file": "likely missing labels"},
        ),
        doubtful="<results>/tags/{corpus}/doubtful_labels.csv",
    log:
        "<logs>/report_tags/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 5),
        runtime=scaled(10, 0.05),
    params:
        code=code_of("tagging/report_tags", "report/components/templates/*"),
    script:
        "../../scripts/tagging/report_tags.py"
