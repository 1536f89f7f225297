# Timeline -> the whole community by calendar month, so far and a year ahead.


rule look_ahead:
    """Count each month so far, as a whole and by group, and forecast the next twelve."""
    input:
        timeline=timeline_files,
        details="<results>/forecast/{community}/edit_details.parquet",
        organisations=organisations_file,
    output:
        monthly="<results>/forecast/{community}/monthly.csv",
        table="<results>/forecast/{community}/outlook.csv",
        summary="<results>/forecast/{community}/outlook.json",
        groups="<results>/forecast/{community}/groups.csv",
        group_summary="<results>/forecast/{community}/groups.json",
    log:
        "<logs>/look_ahead/{community}.log",
    benchmark:
        "<logs>/look_ahead/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(500, 4, most=2500),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/look_ahead", "community/outlook/coefficients.json"),
        active_edits=lambda w: plan(w).active_edits,
        groups=lambda w: plan(w).pick("by", "organisations", "pseudonyms"),
        files=stamp_of(organisations_file),
    script:
        "../../scripts/forecast/look_ahead.py"
