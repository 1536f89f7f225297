# The job that fails in the place of an input that is missing. See failures.smk.


rule refuse_input:
    """Fail, and say which input of a community is missing or cannot be read."""
    output:
        REFUSAL,
    log:
        "<logs>/refuse_input/{community}/{fault}.log",
    wildcard_constraints:
        fault="[0-9a-f]+",
    priority: 1
    retries: 0
    localrule: True
    conda:
        CONDA_ENV
    params:
        cause=lambda w: FAULTS[w.fault],
    message:
        "{wildcards.community} will fail: {params.cause}"
    script:
        "../scripts/forecast/refuse_input.py"
