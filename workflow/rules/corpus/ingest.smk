# Sources -> document tables and corpus.json.


if IS_DEMO:

    rule simulate_corpus:
        """Simulate the demo's documents."""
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


rule read_dump_part:
    """Parse the pages in one file of a wiki's dump."""
    input:
        sources=train_sources,
    output:
        pages=f"{CORPUS_SHARDS}/pages/{{dump_part}}.parquet",
    log:
        "<logs>/read_dump_part/{corpus}/{dump_part}.log",
    benchmark:
        "<logs>/read_dump_part/{corpus}/{dump_part}.tsv"
    wildcard_constraints:
        dump_part=r"\d+",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2000),
        runtime=scaled(10, 0.5, most=1440),
    params:
        code=code_of("corpus/read_dump_part", "corpus/readers/*.json"),
        files=stamp_of(within(own_train_files)),
        reading=lambda w: CORPORA[w.corpus].reading(),
    script:
        "../../scripts/corpus/read_dump_part.py"


rule read_train:
    """Read the documents to learn from; set aside those held out or without labels."""
    input:
        sources=train_sources,
        dump_parts=parsed_dump_parts,
        vocabulary=parsed_vocabulary,
        arff_labels=arff_labels,
    output:
        table="<results>/tags/{corpus}/train.parquet",
        set_aside="<results>/tags/{corpus}/reading/set_aside.parquet",
        summary="<results>/tags/{corpus}/reading/train.json",
        headings="<results>/tags/{corpus}/reading/headings.json",
        unmatched="<results>/tags/{corpus}/unmatched_labels.csv",
    log:
        "<logs>/read_train/{corpus}.log",
    benchmark:
        "<logs>/read_train/{corpus}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 40, most=CORPUS_JOB_MB),
        runtime=scaled(10, 0.5),
    params:
        code=code_of("corpus/read_train", "corpus/readers/*.json"),
        files=stamp_of(within(own_train_files), arff_labels),
        excluded=nested_inputs(own_train_files),
        reading=lambda w: CORPORA[w.corpus].reading(),
        preparing=lambda w: CORPORA[w.corpus].preparing(),
        seed=lambda w: SEED if CORPORA[w.corpus].test_share else 0,
        feedback=lambda w: feedback_of(w.corpus),
        starts_from_names=lambda w: w.corpus in COLD_STARTS,
    script:
        "../../scripts/corpus/read_train.py"


rule read_predict:
    """Read the documents to tag, or else take those set aside from training, and count all that was read."""
    input:
        source=named_in("predict"),
        vocabulary=parsed_vocabulary,
        set_aside=rules.read_train.output.set_aside,
        train=rules.read_train.output.table,
        summary=rules.read_train.output.summary,
    output:
        table="<results>/tags/{corpus}/predict.parquet",
        summary="<results>/tags/{corpus}/corpus.json",
        headings="<results>/tags/{corpus}/reading/predict_headings.json",
    log:
        "<logs>/read_predict/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 8, of="train", most=CORPUS_JOB_MB),
        runtime=scaled(10, 0.5),
    params:
        code=code_of("corpus/read_predict", "corpus/readers/*.json"),
        files=stamp_of(within(named_in("predict"))),
        excluded=nested_inputs(named_in("predict")),
        reading=lambda w: CORPORA[w.corpus].reading(),
        preparing=lambda w: CORPORA[w.corpus].preparing(),
        feedback=lambda w: feedback_of(w.corpus),
        first_id=lambda w: CORPORA[w.corpus].first_id,
        simulated=lambda w: CORPORA[w.corpus].simulated,
    script:
        "../../scripts/corpus/read_predict.py"


checkpoint count_corpus_shards:
    """Decide from a table's size how many jobs share its counting, or its tagging."""
    input:
        table="<results>/tags/{corpus}/{table}.parquet",
    output:
        shards=f"{CORPUS_SHARDS}/{{table}}.txt",
    log:
        "<logs>/count_corpus_shards/{corpus}/{table}.log",
    wildcard_constraints:
        table="train|predict",
    localrule: True
    conda:
        CONDA_ENV
    params:
        code=code_of("corpus/count_corpus_shards"),
    script:
        "../../scripts/corpus/count_corpus_shards.py"
