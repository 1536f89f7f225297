# Parts -> edits.parquet, history.json and the files beside them.


rule combine_history:
    """Join the parts, keep the edits that count, and list the rest by account and reason."""
    input:
        parts=parts_of,
        names=name_files,
    output:
        edits="<results>/forecast/{community}/edits.parquet",
        blocks="<results>/forecast/{community}/blocks.parquet",
        summary="<results>/forecast/{community}/history.json",
        left_out="<results>/forecast/{community}/left_out.csv",
        days="<results>/forecast/{community}/days.parquet",
    log:
        "<logs>/combine_history/{community}.log",
    benchmark:
        "<logs>/combine_history/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        # DuckDB spills to disk past its share.
        mem_mb=lambda w, input, attempt: int(min(1000 + 12 * sum(map(size_mb, input)), 5000) * attempt),
        runtime=scaled(10, 0.05),
    params:
        code=code_of("history/combine_history"),
        files=stamp_of(name_files),
        selection=lambda w: COMMUNITIES[w.community].only(Selection),
        cutoff=cutoff_for_git,
    script:
        "../../scripts/history/combine_history.py"
