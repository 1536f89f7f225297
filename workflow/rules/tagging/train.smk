# Document tables -> views -> members -> their combination -> model and tags.


rule segment_documents:
    """Number the labels, look for drift, and decide which documents are held out from which models."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        words=WORDS,
    output:
        segments=f"{TRAINING}/segments.npz",
    log:
        "<logs>/segment_documents/{corpus}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 10),
        runtime=scaled(10, 0.02),
    params:
        code=code_of("tagging/segment_documents"),
        plan=lambda w: PLANS[w.corpus].segments,
    script:
        "../../scripts/tagging/segment_documents.py"


rule build_view:
    """Learn one view of the documents (words, characters, pairs, topics) and count its features."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        words=lambda w: [] if w.view == "words" else WORDS,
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
        runtime=scaled(10, lambda w: 0.1 + PLANS[w.corpus].views[w.view].sweeps / 1000),
    params:
        code=code_of("tagging/build_view"),
        plan=lambda w: PLANS[w.corpus].views[w.view],
    script:
        "../../scripts/tagging/build_view.py"


rule train_member:
    """Train one base classifier, and keep its predictions for documents that it did not see."""
    input:
        counts=lambda w: f"{TRAINING}/views/{recipe_of(w).view}.counts.npz",
        segments=rules.segment_documents.output.segments,
        concepts=lambda w: concepts_of(w) if "towers" in learners_of(w) else [],
        captions=lambda w: CAPTIONS if "sentence-names" in learners_of(w) else [],
    output:
        member=f"{TRAINING}/members/{{member}}.npz",
        audition=f"{TRAINING}/members/{{member}}.audition.npz",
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
        code=member_code,
        recipe=recipe_of,
    script:
        "../../scripts/tagging/train_member.py"


rule combine_members:
    """Learn from the labels' names, find the members that earn their place, and learn to combine them."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        concepts=concepts_of,
        auditions=of_members(rules.train_member.output.audition),
        words=WORDS,
        segments=rules.segment_documents.output.segments,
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
        mem_mb=scaled(1500, 12),
        runtime=scaled(30, 0.2),
    params:
        code=code_of("tagging/combine_members"),
        plan=lambda w: PLANS[w.corpus].combining,
    script:
        "../../scripts/tagging/combine_members.py"


rule save_tagger:
    """Fit the decision, save the model, and write what the report needs."""
    input:
        train="<results>/tags/{corpus}/train.parquet",
        summary=rules.read_train.output.summary,
        headings=rules.read_train.output.headings,
        vocabulary=lambda w: parsed_vocabulary(w) or concepts_of(w),
        exclusions=exclusions,
        words=WORDS,
        segments=rules.segment_documents.output.segments,
        views=lambda w: collect(rules.build_view.output.view, corpus=w.corpus, view=views_of(w)),
        members=of_members(rules.train_member.output.member),
        auditions=of_members(rules.train_member.output.audition),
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
        mem_mb=scaled(1500, 3),
        runtime=scaled(10, 0.02),
    params:
        code=code_of("tagging/save_tagger"),
        plan=lambda w: PLANS[w.corpus],
        settings=lambda w: non_default_settings(CORPORA[w.corpus].tagging, CORPORA[w.corpus], SEED),
        reading=lambda w: CORPORA[w.corpus].kept_by_model(),
        files=stamp_of(exclusions),
        closed=lambda w: bool(CORPORA[w.corpus].vocabulary),
        offering=lambda w: CORPORA[w.corpus].offering(),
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
        code=code_of("tagging/tag_documents"),
        explain=lambda w: CORPORA[w.corpus].tagging.explain,
    script:
        "../../scripts/tagging/tag_documents.py"
