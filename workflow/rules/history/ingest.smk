# Sources -> parts, a job each.


include: "sources.smk"


wildcard_constraints:
    part=r"[\w.-]+(?:/[\d-]+/\w[\w.-]*)?",  # a source's key, and for a snapshot its date and a file
    shard=r"\d+-\w+",


if IS_DEMO:

    rule simulate_history:
        """Invent the demo's community."""
        output:
            edits="<results>/forecast/demo/simulated/edits.parquet",
            blocks="<results>/forecast/demo/simulated/blocks.csv",
        log:
            "<logs>/simulate_history/demo.log",
        localrule: True
        conda:
            CONDA_ENV
        params:
            code=code_of("history/simulate_history"),
            seed=SEED,
        script:
            "../../scripts/history/simulate_history.py"


# Rules that fetch are local: they mostly wait, and compute nodes often have no internet.
rule download:
    """Fetch a file or a repository into the store, unless it is there, and link to it."""
    output:
        link=DOWNLOAD,
    log:
        "<logs>/download/{community}/{part}/{file}.log",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        connections=1,
    params:
        url=lambda w: source_of(w).location,
        refresh=lambda w: COMMUNITIES[w.community].refresh,
        store=STORE,
        access=access_of,
    script:
        "../../scripts/history/download.py"


checkpoint plan_scrape:
    """Find the years that a wiki's scrape spans, and its bots."""
    output:
        part=directory(SURVEY),
    log:
        "<logs>/plan_scrape/{community}.log",
    localrule: True
    conda:
        CONDA_ENV
    params:
        code=code_of("history/plan_scrape"),
        api=api_of,
        reach=lambda w: COMMUNITIES[w.community].pick("cutoff", "refresh"),
        store=STORE,
        access=access_of,
    script:
        "../../scripts/history/plan_scrape.py"


rule scrape_shard:
    """Fetch what the store lacks of one year, and read that year."""
    output:
        part=directory(SHARD),
    log:
        "<logs>/scrape_shard/{community}/{shard}.log",
    localrule: True
    conda:
        CONDA_ENV
    params:
        code=code_of("history/scrape_shard"),
        api=api_of,
        store=STORE,
        access=access_of,
    script:
        "../../scripts/history/scrape_shard.py"


rule read_source:
    """Read one file or repository."""
    input:
        file=source_file,
    output:
        part=directory(PART),
    log:
        "<logs>/read_source/{community}/{part}.log",
    benchmark:
        "<logs>/read_source/{community}/{part}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500),
        runtime=scaled(20, 0.5),
    params:
        code=code_of("history/read_source"),
        location=lambda w: source_of(w).location,
        role=lambda w: source_of(w).role,
        state=lambda w: source_of(w).state(),
        options=lambda w: COMMUNITIES[w.community].only(ReadOptions),
    script:
        "../../scripts/history/read_source.py"
