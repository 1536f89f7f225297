# Document tables -> feature sets (views) -> members -> their combination -> the model and its tags.


rule segment_documents:
    """Index the labels, test the file for drift, and make the cross-validation splits."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        word_counts=WORD_COUNTS,
    output:
        splits=f"{TRAINING}/segments.npz",
    log:
        "<logs>/segment_documents/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 10, most=CORPUS_JOB_MB),
        runtime=scaled(10, 0.02),
    params:
        code=code_of("tagging/segment_documents"),
        plan=lambda w: PLANS[w.corpus].splits,
    script:
        "../../scripts/tagging/segment_documents.py"


rule build_view:
    """Fit the vectorizer of one feature set (words, characters, pairs, topics), and count its features."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        word_counts=word_counts_for_view,
        vectorizer=if_corpus_is_sharded("train", f"{CORPUS_SHARDS}/{{view}}.npz"),
        shards=of_each_corpus_shard("train", f"{CORPUS_SHARDS}/{{corpus_shard}}/{{view}}.counts.npz"),
    output:
        vectorizer=f"{TRAINING}/views/{{view}}.npz",
        counts=f"{TRAINING}/views/{{view}}.counts.npz",
    log:
        "<logs>/build_view/{corpus}/{view}.log",
    benchmark:
        "<logs>/build_view/{corpus}/{view}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 40, most=CORPUS_JOB_MB),
        runtime=scaled(10, view_minutes_per_mb),
    params:
        code=code_of("tagging/build_view"),
        plan=lambda w: PLANS[w.corpus].vectorizers[w.view],
    script:
        "../../scripts/tagging/build_view.py"


rule count_titles:
    """Compute one feature set for the titles of held-out documents, from which the stack learns short texts."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        splits=rules.segment_documents.output.splits,
        vectorizer=f"{TRAINING}/views/{{feature_set}}.npz",
        word_vectorizer=f"{TRAINING}/views/{WORDS}.npz",
    output:
        counts=f"{TRAINING}/titles/{{feature_set}}.npz",
    log:
        "<logs>/count_titles/{corpus}/{feature_set}.log",
    conda:
        lambda w: EMBEDDINGS_ENV if w.feature_set == SENTENCES else CONDA_ENV
    resources:
        mem_mb=scaled(2000, 8, most=CORPUS_JOB_MB),
        runtime=scaled(15, 0.02),
    params:
        code=code_of("tagging/count_titles"),
    script:
        "../../scripts/tagging/count_titles.py"


rule train_member:
    """Train one member of the ensemble, and keep its out-of-fold predictions."""
    input:
        counts=lambda w: f"{TRAINING}/views/{member_spec(w).feature_set}.counts.npz",
        title_counts=lambda w: (
            f"{TRAINING}/titles/{member_spec(w).feature_set}.npz"
            if PLANS[w.corpus].combining.by_kind
            else []
        ),
        splits=rules.segment_documents.output.splits,
        concepts=lambda w: concepts_of(w) if needs_label_features(w, "ngrams") else [],
        label_embeddings=lambda w: LABEL_EMBEDDINGS if needs_label_features(w, "embeddings") else [],
    output:
        member=f"{TRAINING}/members/{{member}}.npz",
        predictions=f"{TRAINING}/members/{{member}}.predictions.npz",
    log:
        "<logs>/train_member/{corpus}/{member}.log",
    benchmark:
        "<logs>/train_member/{corpus}/{member}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=training_memory(2500, 10),
        runtime=scaled(20, member_minutes_per_mb),
    params:
        code=learner_code("tagging/train_member"),
        spec=member_spec,
    script:
        "../../scripts/tagging/train_member.py"


rule combine_members:
    """Train the lexical model, select the members, and stack their out-of-fold predictions."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        concepts=concepts_of,
        headings=lambda w: [] if CORPORA[w.corpus].vocabulary else rules.read_train.output.headings,
        predictions=for_each_member(rules.train_member.output.predictions),
        word_counts=WORD_COUNTS,
        splits=rules.segment_documents.output.splits,
    output:
        combination=f"{TRAINING}/combination.npz",
    log:
        "<logs>/combine_members/{corpus}.log",
    benchmark:
        "<logs>/combine_members/{corpus}.tsv"
    conda:
        CONDA_ENV
    threads: 4
    resources:
        mem_mb=training_memory(1500, 12),
        runtime=scaled(30, 0.2),
    params:
        code=code_of("tagging/combine_members"),
        plan=lambda w: PLANS[w.corpus].combining,
    script:
        "../../scripts/tagging/combine_members.py"


rule save_tagger:
    """Fit the decision rule, and save the model with its held-out tags and its members' scores."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        summary=rules.read_train.output.summary,
        headings=rules.read_train.output.headings,
        vocabulary=lambda w: parsed_vocabulary(w) or concepts_of(w),
        exclusions=exclusions,
        word_counts=WORD_COUNTS,
        splits=rules.segment_documents.output.splits,
        vectorizers=lambda w: collect(
            rules.build_view.output.vectorizer, corpus=w.corpus, view=feature_sets(w)
        ),
        members=for_each_member(rules.train_member.output.member),
        predictions=for_each_member(rules.train_member.output.predictions),
        combination=rules.combine_members.output.combination,
    output:
        model=directory("<results>/tags/{corpus}/model"),
        heldout="<results>/tags/{corpus}/heldout.parquet",
        members="<results>/tags/{corpus}/members.json",
    log:
        "<logs>/save_tagger/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=training_memory(1500, 3),
        runtime=scaled(10, 0.02),
    params:
        code=code_of("tagging/save_tagger"),
        plan=lambda w: PLANS[w.corpus],
        settings=lambda w: non_default_settings(CORPORA[w.corpus].tagging, CORPORA[w.corpus], SEED),
        reading=lambda w: CORPORA[w.corpus].kept_by_model(),
        files=stamp_of(exclusions),
        closed=lambda w: bool(CORPORA[w.corpus].vocabulary),
        label_filter=lambda w: CORPORA[w.corpus].filter_settings(),
        simulated=lambda w: CORPORA[w.corpus].simulated,
    script:
        "../../scripts/tagging/save_tagger.py"


rule tag_documents:
    """Apply the model to the documents to tag."""
    input:
        model="<results>/tags/{corpus}/model",
        documents="<results>/tags/{corpus}/predict.parquet",
        shards=of_each_corpus_shard("predict", f"{CORPUS_SHARDS}/{{corpus_shard}}/tags.jsonl"),
        rankings=of_each_corpus_shard("predict", f"{CORPUS_SHARDS}/{{corpus_shard}}/rankings.json"),
    output:
        tags="<results>/tags/{corpus}/tags.jsonl",
        table="<results>/tags/{corpus}/tags.csv",
        submission="<results>/tags/{corpus}/submission.csv",
        rankings="<results>/tags/{corpus}/scoring/rankings.json",
    log:
        "<logs>/tag_documents/{corpus}.log",
    benchmark:
        "<logs>/tag_documents/{corpus}.tsv"
    conda:
        lambda w: EMBEDDINGS_ENV if PLANS[w.corpus].encoder else CONDA_ENV
    resources:
        mem_mb=scaled(2000, 3, of="model"),
        runtime=scaled(15, 0.3),
    params:
        code=learner_code("tagging/tag_documents"),
        explain=lambda w: CORPORA[w.corpus].tagging.explain,
    script:
        "../../scripts/tagging/tag_documents.py"
