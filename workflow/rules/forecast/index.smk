# Every community's outlook and health -> index.html and communities.csv.


include: "index_updates.smk"


rule index_communities:
    """Set the communities side by side, and say what moved since the last run."""
    input:
        collect(f"<results>/forecast/{{community}}/{SUMMARY}", community=COMMUNITIES),
        collect(rules.look_ahead.output, community=COMMUNITIES),
        rerun_if_reports_changed,
    output:
        page=f"<results>/forecast/{INDEX_PAGE}",
        table=f"<results>/forecast/{INDEX_TABLE}",
    log:
        "<logs>/index_communities.log",
    localrule: True
    conda:
        CONDA_ENV
    params:
        code=code_of("forecast/index_communities", "report/components/templates/*"),
        names=list(COMMUNITIES),
        store=INDEX_STORE,
    script:
        "../../scripts/forecast/index_communities.py"
