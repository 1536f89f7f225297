# Document tables -> views -> members -> stacking -> selection -> model and tags.


include: "pool.smk"


rule segment_documents:
    """Number the labels, and decide which documents are held out from which models."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
    output:
        segments=f"{TRAINING}/segments.npz",
    log:
        "<logs>/segment_documents/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 5),
        runtime=scaled(10, 0.02),
    params:
        code=code_of("tagging/segment_documents"),
        folds=lambda w: CORPORA[w.corpus].tagging.fold_count(),
        refit=lambda w: CORPORA[w.corpus].tagging.refit or CORPORA[w.corpus].tagging.method == "stack",
        time_ordered=lambda w: CORPORA[w.corpus].time_ordered,
        seed=SEED,
    script:
        "../../scripts/tagging/segment_documents.py"


rule build_view:
    """Learn one view of the documents (words, characters, pairs, topics) and count its features."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        words=lambda w: [] if w.view == "words" else view_counts(w, "words"),
    output:
        view=f"{TRAINING}/views/{{view}}.npz",
        counts=f"{TRAINING}/views/{{view}}.counts.npz",
    log:
        "<logs>/build_view/{corpus}/{view}.log",
    benchmark:
        "<logs>/build_view/{corpus}/{view}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 40),
        runtime=scaled(10, view_minutes_per_mb),
    params:
        code=code_of("tagging/build_view"),
        options=lambda w: view_options(w.view, CORPORA[w.corpus].tagging, SEED),
    script:
        "../../scripts/tagging/build_view.py"


rule train_member:
    """Train one base classifier, and keep its predictions for documents that it did not see."""
    input:
        counts=lambda w: view_counts(w, POOLS[w.corpus][w.member].view),
        segments=rules.segment_documents.output.segments,
    output:
        member=f"{TRAINING}/members/{{member}}.npz",
        heldout=f"{TRAINING}/members/{{member}}.heldout.npz",
    log:
        "<logs>/train_member/{corpus}/{member}.log",
    benchmark:
        "<logs>/train_member/{corpus}/{member}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2500, 10),
        runtime=scaled(20, member_minutes_per_mb),
    params:
        code=code_of("tagging/train_member"),
        recipe=lambda w: POOLS[w.corpus][w.member]._asdict(),
        seed=SEED,
    script:
        "../../scripts/tagging/train_member.py"


rule weigh_members:
    """Stack the whole pool, to learn what any part of it is worth."""
    input:
        heldout=of_members(".heldout.npz"),
        words=lambda w: view_counts(w, "words"),
        segments=rules.segment_documents.output.segments,
    output:
        evidence=f"{TRAINING}/evidence.npz",
    log:
        "<logs>/weigh_members/{corpus}.log",
    benchmark:
        "<logs>/weigh_members/{corpus}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 8),
        runtime=scaled(15, 0.1),
    params:
        code=code_of("tagging/weigh_members"),
        settings=tagging_settings("method"),
        seed=SEED,
    script:
        "../../scripts/tagging/weigh_members.py"


rule select_members:
    """Search for the members that earn their place."""
    input:
        evidence=rules.weigh_members.output.evidence,
        members=of_members(".npz"),
    output:
        selection=f"{TRAINING}/selection.json",
    log:
        "<logs>/select_members/{corpus}.log",
    benchmark:
        "<logs>/select_members/{corpus}.tsv"
    conda:
        CONDA_ENV
    threads: 4
    resources:
        mem_mb=scaled(1000, 0.1),
        runtime=scaled(20, 0.01),
    params:
        code=code_of("tagging/select_members"),
        settings=tagging_settings("method", "selection_restarts", "selection_steps", "size_penalty"),
        seed=SEED,
    script:
        "../../scripts/tagging/select_members.py"


rule stack_members:
    """Learn to combine the kept members."""
    input:
        heldout=of_members(".heldout.npz"),
        words=lambda w: view_counts(w, "words"),
        segments=rules.segment_documents.output.segments,
        selection=rules.select_members.output.selection,
    output:
        combiner=f"{TRAINING}/combiner.npz",
        heldout=f"{TRAINING}/combiner.heldout.npz",
    log:
        "<logs>/stack_members/{corpus}.log",
    benchmark:
        "<logs>/stack_members/{corpus}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 12),
        runtime=scaled(15, 0.1),
    params:
        code=code_of("tagging/stack_members"),
        settings=tagging_settings("method"),
        seed=SEED,
    script:
        "../../scripts/tagging/stack_members.py"


rule index_examples:
    """Index the training documents, so that a tag can name the most similar ones."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        words=lambda w: view_counts(w, "words"),
    output:
        examples=f"{TRAINING}/examples.npz",
    log:
        "<logs>/index_examples/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 8),
        runtime=scaled(10, 0.02),
    params:
        code=code_of("tagging/index_examples"),
    script:
        "../../scripts/tagging/index_examples.py"


rule save_tagger:
    """Fit the decision, save the model, and write what the report needs."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        label_names="<results>/tags/{corpus}/label_names.json",
        segments=rules.segment_documents.output.segments,
        views=lambda w: collect(rules.build_view.output.view, corpus=w.corpus, view=view_names(w)),
        members=of_members(".npz"),
        heldout=of_members(".heldout.npz"),
        selection=rules.select_members.output.selection,
        combiner=rules.stack_members.output.combiner,
        combined=rules.stack_members.output.heldout,
        examples=rules.index_examples.output.examples,
    output:
        model=directory("<results>/tags/{corpus}/model"),
        heldout="<results>/tags/{corpus}/heldout.parquet",
        members="<results>/tags/{corpus}/members.json",
    log:
        "<logs>/save_tagger/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 2),
        runtime=scaled(10, 0.02),
    params:
        code=code_of("tagging/save_tagger"),
        settings=tagging_settings("method", "aim", "top_share"),
        recipes=lambda w: [recipe._asdict() for recipe in POOLS[w.corpus].values()],
        views=view_names,
        reading=lambda w: CORPORA[w.corpus].pick("id_column", "text_columns"),
        simulated=lambda w: CORPORA[w.corpus].simulated,
    script:
        "../../scripts/tagging/save_tagger.py"


rule tag_documents:
    """Apply the model to the documents to tag."""
    input:
        model=rules.save_tagger.output.model,
        documents="<results>/tags/{corpus}/predict.parquet",
    output:
        tags="<results>/tags/{corpus}/tags.jsonl",
    log:
        "<logs>/tag_documents/{corpus}.log",
    benchmark:
        "<logs>/tag_documents/{corpus}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2000, 3, of="model"),
        runtime=scaled(15, 0.3),
    params:
        code=code_of("tagging/tag_documents"),
        settings=tagging_settings("explain"),
    script:
        "../../scripts/tagging/tag_documents.py"
