# Tags -> metrics.json and report.html.


rule tag_with_svm:
    """Tag the documents that will be scored with the baseline, a tuned linear SVM."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        predict="<results>/tags/{corpus}/predict.parquet",
        splits=rules.segment_documents.output.splits,
    output:
        svm="<results>/tags/{corpus}/baseline/svm.json",
    log:
        "<logs>/tag_with_svm/{corpus}.log",
    benchmark:
        "<logs>/tag_with_svm/{corpus}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=training_memory(1500, 60),
        runtime=scaled(30, 3),
    params:
        code=code_of("tagging/tag_with_svm"),
        aim=lambda w: CORPORA[w.corpus].tagging.aim,
        seed=SEED,
    script:
        "../../scripts/tagging/tag_with_svm.py"


rule report_tags:
    """Score the tags, list the training labels that look missing or wrong, and write the page."""
    input:
        corpus="<results>/tags/{corpus}/corpus.json",
        members="<results>/tags/{corpus}/members.json",
        model=rules.save_tagger.output.model,
        rankings=rules.tag_documents.output.rankings,
        train="<results>/tags/{corpus}/train.parquet",
        predict="<results>/tags/{corpus}/predict.parquet",
        predict_headings=rules.read_predict.output.headings,
        tags="<results>/tags/{corpus}/tags.jsonl",
        splits=rules.segment_documents.output.splits,
        heldout="<results>/tags/{corpus}/heldout.parquet",
        svm=lambda w: rules.tag_with_svm.output.svm if CORPORA[w.corpus].baseline else [],
    output:
        metrics=reported("metrics.json", "tagging_metrics", "scores"),
        page=reported("report.html", "tagging_report", "report"),
        missing=reported("missing_labels.csv", "tagging_missing", "likely missing labels"),
        doubtful="<results>/tags/{corpus}/doubtful_labels.csv",
    log:
        "<logs>/report_tags/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 10, most=CORPUS_JOB_MB),
        runtime=scaled(10, 0.05),
    params:
        code=code_of("tagging/report_tags", "report/components/templates/*"),
        seed=SEED,
    script:
        "../../scripts/tagging/report_tags.py"
