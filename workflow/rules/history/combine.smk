# Parts -> edits.parquet, history.json and the files beside them.


include: "shards.smk"


wildcard_constraints:
    number=r"\d+",


checkpoint count_shards:
    """Decide from the number of rows how many jobs share the editors."""
    input:
        parts=parts_of,
    output:
        shards=SHARD_COUNT,
    log:
        "<logs>/count_shards/{community}.log",
    localrule: True
    conda:
        CONDA_ENV
    params:
        code=code_of("history/count_shards"),
    script:
        "../../scripts/history/count_shards.py"


rule split_history:
    """As combine_history, but deal the edits that count to the shards."""
    input:
        parts=parts_of,
        names=name_files,
        counted=counted_shards,
    output:
        split=directory(SPLIT),
    log:
        "<logs>/split_history/{community}.log",
    benchmark:
        "<logs>/split_history/{community}.tsv"
    conda:
        CONDA_ENV
    threads: 4
    resources:
        mem_mb=scaled(2500),
        runtime=scaled(15, 0.1),
    params:
        code=code_of("history/split_history"),
        files=stamp_of(name_files),
        selection=lambda w: COMMUNITIES[w.community].only(EditFilterSettings),
        cutoff=cutoff_for_git,
        shards=lambda w: COMMUNITIES[w.community].forecast.shards,
    script:
        "../../scripts/history/split_history.py"


rule sort_edits:
    """Put one shard's edits in order."""
    input:
        split=SPLIT,
    output:
        edits=f"{IN_SHARD}/edits.parquet",
    log:
        "<logs>/sort_edits/{community}/{number}.log",
    benchmark:
        "<logs>/sort_edits/{community}/{number}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2500),
        runtime=scaled(15),
    params:
        code=code_of("history/sort_edits"),
    script:
        "../../scripts/history/sort_edits.py"


rule combine_history:
    """Join the parts, keep the edits that count, and list the rest by account and reason."""
    input:
        parts=if_whole(parts_of),
        names=name_files,
        split=if_sharded(SPLIT),
        shards=of_each_shard(f"{IN_SHARD}/edits.parquet"),
    output:
        edits="<results>/forecast/{community}/edits.parquet",
        blocks="<results>/forecast/{community}/blocks.parquet",
        summary="<results>/forecast/{community}/history.json",
        left_out="<results>/forecast/{community}/left_out.csv",
        days="<results>/forecast/{community}/days.parquet",
        details="<results>/forecast/{community}/edit_details.parquet",
    log:
        "<logs>/combine_history/{community}.log",
    benchmark:
        "<logs>/combine_history/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        # DuckDB spills to disk past its share.
        mem_mb=scaled(1000, 12, most=2500),
        runtime=scaled(10, 0.05),
    params:
        code=code_of("history/combine_history"),
        files=stamp_of(name_files),
        selection=lambda w: COMMUNITIES[w.community].only(EditFilterSettings),
        cutoff=cutoff_for_git,
    script:
        "../../scripts/history/combine_history.py"
