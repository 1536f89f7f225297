# The jobs of a corpus with several shards. build_view and tag_documents gather their results.


rule fit_view:
    """Fit the vectorizer of one feature set, which its shards then apply."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        word_counts=word_counts_for_view,
    output:
        vectorizer=temp(f"{CORPUS_SHARDS}/{{view}}.npz"),
    log:
        "<logs>/fit_view/{corpus}/{view}.log",
    benchmark:
        "<logs>/fit_view/{corpus}/{view}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 10, most=CORPUS_JOB_MB),
        runtime=scaled(10, view_minutes_per_mb),
    params:
        code=code_of("tagging/fit_view"),
        plan=lambda w: PLANS[w.corpus].vectorizers[w.view],
    script:
        "../../scripts/tagging/fit_view.py"


rule count_shard:
    """Count one feature set in one shard of the training documents."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        vectorizer=rules.fit_view.output.vectorizer,
        word_counts=word_counts_for_view,
    output:
        counts=temp(f"{CORPUS_SHARDS}/{{corpus_shard}}/{{view}}.counts.npz"),
    log:
        "<logs>/count_shard/{corpus}/{view}/{corpus_shard}.log",
    benchmark:
        "<logs>/count_shard/{corpus}/{view}/{corpus_shard}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2500),
        runtime=scaled(20),
    params:
        code=code_of("tagging/count_shard"),
    script:
        "../../scripts/tagging/count_shard.py"


rule tag_shard:
    """Apply the model to one shard of the documents to tag."""
    input:
        model="<results>/tags/{corpus}/model",
        documents="<results>/tags/{corpus}/predict.parquet",
    output:
        tags=temp(f"{CORPUS_SHARDS}/{{corpus_shard}}/tags.jsonl"),
        rankings=temp(f"{CORPUS_SHARDS}/{{corpus_shard}}/rankings.json"),
    log:
        "<logs>/tag_shard/{corpus}/{corpus_shard}.log",
    benchmark:
        "<logs>/tag_shard/{corpus}/{corpus_shard}.tsv"
    conda:
        lambda w: EMBEDDINGS_ENV if PLANS[w.corpus].encoder else CONDA_ENV
    resources:
        mem_mb=scaled(2000, 3, of="model"),
        runtime=scaled(60),
    params:
        code=learner_code("tagging/tag_shard"),
        explain=lambda w: CORPORA[w.corpus].tagging.explain,
    script:
        "../../scripts/tagging/tag_shard.py"
