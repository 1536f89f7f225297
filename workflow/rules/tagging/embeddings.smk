# A sentence model, the training documents and the labels' names -> their embeddings, if `embeddings` is set.


rule fetch_encoder:
    """Download or read the sentence model, on this machine: a cluster's nodes may have no network."""
    output:
        encoder=f"{TRAINING}/views/{SENTENCES}.npz",
    log:
        "<logs>/fetch_encoder/{corpus}.log",
    localrule: True
    conda:
        EMBEDDINGS_ENV
    params:
        code=code_of("tagging/fetch_encoder"),
        files=stamp_of(encoder_files),
        plan=lambda w: PLANS[w.corpus].encoder,
    script:
        "../../scripts/tagging/fetch_encoder.py"


rule encode_batch:
    """Embed one batch of the texts and the labels' names, except those cached by an earlier run."""
    input:
        encoder=rules.fetch_encoder.output.encoder,
        train="<results>/tags/{corpus}/train.parquet",
        splits=rules.segment_documents.output.splits,
        concepts=concepts_of,
    output:
        encoded=temp(f"{TRAINING}/{SENTENCES}/{{batch}}.npz"),
    log:
        "<logs>/encode_batch/{corpus}/{batch}.log",
    benchmark:
        "<logs>/encode_batch/{corpus}/{batch}.tsv"
    wildcard_constraints:
        batch=r"\d+",
    conda:
        EMBEDDINGS_ENV
    resources:
        mem_mb=scaled(1500, 8),
        runtime=scaled(30, 3, of="train"),
    params:
        code=code_of("tagging/encode_batch"),
        batches=ENCODING_BATCHES,
    script:
        "../../scripts/tagging/encode_batch.py"


rule gather_sentences:
    """Put the embeddings in the order of the documents, and of the labels."""
    input:
        encoded=collect(rules.encode_batch.output.encoded, batch=range(ENCODING_BATCHES), allow_missing=True),
        train="<results>/tags/{corpus}/train.parquet",
        splits=rules.segment_documents.output.splits,
        concepts=concepts_of,
    output:
        counts=f"{TRAINING}/views/{SENTENCES}.counts.npz",
        label_embeddings=LABEL_EMBEDDINGS,
    log:
        "<logs>/gather_sentences/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 12),
        runtime=scaled(10, 0.02),
    params:
        code=code_of("tagging/gather_sentences"),
    script:
        "../../scripts/tagging/gather_sentences.py"
