# Sources -> document tables and corpus.json.

from wikicast.corpus.settings import mulan_labels

if IS_DEMO:

    rule simulate_corpus:
        """Invent the demo's documents."""
        output:
            train="<results>/tags/demo/simulated/train.jsonl",
            predict="<results>/tags/demo/simulated/predict.jsonl",
        log:
            "<logs>/simulate_corpus/demo.log",
        localrule: True
        conda:
            CONDA_ENV
        params:
            code=code_of("corpus/simulate_corpus"),
            seed=SEED,
        script:
            "../../scripts/corpus/simulate_corpus.py"


rule read_train:
    """Read the documents to learn from; set aside those held out or without labels."""
    input:
        source=lambda w: CORPORA[w.corpus].train,
        arff_labels=lambda w: mulan_labels(CORPORA[w.corpus].train, CORPORA[w.corpus]),
    output:
        table="<results>/tags/{corpus}/train.parquet",
        set_aside="<results>/tags/{corpus}/reading/set_aside.parquet",
        summary="<results>/tags/{corpus}/reading/train.json",
    log:
        "<logs>/read_train/{corpus}.log",
    benchmark:
        "<logs>/read_train/{corpus}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 15),
        runtime=scaled(10, 0.5),
    params:
        code=code_of("corpus/read_train"),
        reading=lambda w: CORPORA[w.corpus].reading(),
        options=lambda w: CORPORA[w.corpus].pick("test_share", "time_ordered", "keep_unlabelled"),
        seed=lambda w: SEED if CORPORA[w.corpus].test_share else 0,
    script:
        "../../scripts/corpus/read_train.py"


rule read_predict:
    """Read the documents to tag. Without a file of them, they are the ones set aside from training."""
    input:
        source=lambda w: CORPORA[w.corpus].predict or [],
        set_aside=rules.read_train.output.set_aside,
        train=rules.read_train.output.table,
        summary=rules.read_train.output.summary,
    output:
        table="<results>/tags/{corpus}/predict.parquet",
    log:
        "<logs>/read_predict/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500),
        runtime=scaled(10, 0.5),
    params:
        code=code_of("corpus/read_predict"),
        reading=lambda w: CORPORA[w.corpus].reading(),
        options=lambda w: CORPORA[w.corpus].pick("first_id", "keep_unlabelled"),
    script:
        "../../scripts/corpus/read_predict.py"


rule read_label_names:
    """Read the optional table of the labels' names."""
    input:
        source=lambda w: CORPORA[w.corpus].label_names or [],
        train=rules.read_train.output.table,
    output:
        names="<results>/tags/{corpus}/label_names.json",
    log:
        "<logs>/read_label_names/{corpus}.log",
    localrule: True
    conda:
        CONDA_ENV
    params:
        code=code_of("corpus/read_label_names"),
    script:
        "../../scripts/corpus/read_label_names.py"


rule summarise_corpus:
    """Count what was read and what was left out."""
    input:
        train=rules.read_train.output.table,
        summary=rules.read_train.output.summary,
        predict=rules.read_predict.output.table,
    output:
        summary="<results>/tags/{corpus}/corpus.json",
    log:
        "<logs>/summarise_corpus/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 2),
        runtime=scaled(10, 0.05),
    params:
        code=code_of("corpus/summarise_corpus"),
        simulated=lambda w: CORPORA[w.corpus].simulated,
    script:
        "../../scripts/corpus/summarise_corpus.py"
