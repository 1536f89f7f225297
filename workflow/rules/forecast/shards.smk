# The jobs of a history with several shards. The rules of train.smk and report.smk gather their results.


rule cut_shard:
    """Cut one shard at the cutoff."""
    input:
        split=SPLIT,
        edits=rules.sort_edits.output.edits,
    output:
        timeline=f"{IN_SHARD}/timeline.npz",
    log:
        "<logs>/cut_shard/{community}/{number}.log",
    benchmark:
        "<logs>/cut_shard/{community}/{number}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2000),
        runtime=scaled(20),
    params:
        code=code_of("forecast/cut_shard"),
        settings=lambda w: COMMUNITIES[w.community].pick("cutoff"),
    script:
        "../../scripts/forecast/cut_shard.py"


rule plan_matrix:
    """Count the samples, choose those to learn from, and find the bin edges."""
    input:
        timeline=timeline_files,
        prior=prior_file,
        editors=target_editors_file,
    output:
        plan="<results>/forecast/{community}/{fit}plan.npz",
    log:
        "<logs>/plan_matrix/{community}/{fit}plan.log",
    benchmark:
        "<logs>/plan_matrix/{community}/{fit}plan.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2000),
        runtime=scaled(15, 0.02),
    params:
        code=code_of("forecast/plan_matrix", "forecast/prior/shipped.json"),
        files=stamp_of(prior_file, target_editors_file),
        seed=SEED,
        lags=lambda w: plan(w).lags(shift_days(w)),
        settings=lambda w: plan(w).matrix_settings(),
    script:
        "../../scripts/forecast/plan_matrix.py"


rule encode_shard:
    """Compute and bin the features of one shard's training samples. They are deleted once assembled."""
    input:
        plan=rules.plan_matrix.output.plan,
        timeline=TIMELINE,
        shard=f"{IN_SHARD}/timeline.npz",
    output:
        blocks=temp("<results>/forecast/{community}/{fit}encoded/{number}.npz"),
    log:
        "<logs>/encode_shard/{community}/{fit}{number}.log",
    benchmark:
        "<logs>/encode_shard/{community}/{fit}{number}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2000),
        runtime=scaled(20),
    params:
        code=code_of("forecast/encode_shard"),
    script:
        "../../scripts/forecast/encode_shard.py"


rule forecast_shard:
    """Forecast one shard's active editors."""
    input:
        model="<results>/forecast/{community}/model",
        timeline=TIMELINE,
        shard=f"{IN_SHARD}/timeline.npz",
    output:
        people=f"{IN_SHARD}/people.parquet",
    log:
        "<logs>/forecast_shard/{community}/{number}.log",
    benchmark:
        "<logs>/forecast_shard/{community}/{number}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2000),
        runtime=scaled(20),
    params:
        code=code_of("forecast/forecast_shard"),
    script:
        "../../scripts/forecast/forecast_shard.py"


rule train_baseline:
    """Train the LightGBM model that the forecast is compared with."""
    input:
        matrix=rules.build_matrix.output.matrix,
    output:
        baseline="<results>/forecast/{community}/{fit}baseline.npz",
    log:
        "<logs>/train_baseline/{community}/{fit}baseline.log",
    benchmark:
        "<logs>/train_baseline/{community}/{fit}baseline.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2500),
        runtime=scaled(20),
    params:
        code=code_of("forecast/train_baseline"),
        seed=SEED,
    script:
        "../../scripts/forecast/train_baseline.py"


rule score_shard:
    """Tabulate one shard's forecasts, baseline forecasts and true edits, at every cutoff."""
    input:
        models=of_each_fit("model"),
        baselines=of_each_fit("baseline.npz"),
        timeline=TIMELINE,
        shard=f"{IN_SHARD}/timeline.npz",
        split=SPLIT,
        edits=rules.sort_edits.output.edits,
    output:
        scored=directory(f"{IN_SHARD}/scored"),
    log:
        "<logs>/score_shard/{community}/{number}.log",
    benchmark:
        "<logs>/score_shard/{community}/{number}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(2000),
        runtime=scaled(20),
    params:
        code=code_of("forecast/score_shard"),
    script:
        "../../scripts/forecast/score_shard.py"
