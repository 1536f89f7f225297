# Edit table -> samples -> matrix -> members -> model -> forecast.
#
# `{fit}` is empty for the forecast itself, and `backtest/DAYS/` for the same method run that many days earlier.

from wikicast.history.settings import ReadOptions, Selection


wildcard_constraints:
    fit=r"(?:backtest/\d+/)?",
    lag=r"\d+",
    kind="[a-z_]+",
    first=r"\d+",
    last=r"\d+",


rule cut_timeline:
    """Keep what was known at the cutoff."""
    input:
        edits="<results>/forecast/{community}/edits.parquet",
        blocks="<results>/forecast/{community}/blocks.parquet",
        history="<results>/forecast/{community}/history.json",
    output:
        timeline=directory("<results>/forecast/{community}/timeline"),
    log:
        "<logs>/cut_timeline/{community}.log",
    benchmark:
        "<logs>/cut_timeline/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 10),
        runtime=scaled(10, 0.02),
    params:
        code=code_of("forecast/cut_timeline"),
        settings=lambda w: COMMUNITIES[w.community].pick("cutoff"),
    script:
        "../../scripts/forecast/cut_timeline.py"


rule draw_samples:
    """Describe the editors as they were `lag` days before the cutoff."""
    input:
        timeline=rules.cut_timeline.output.timeline,
    output:
        samples=directory("<results>/forecast/{community}/samples/{lag}"),
    log:
        "<logs>/draw_samples/{community}/{lag}.log",
    benchmark:
        "<logs>/draw_samples/{community}/{lag}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(700, 2),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/draw_samples"),
        horizon_days=lambda w: plan(w).horizon_days,
    script:
        "../../scripts/forecast/draw_samples.py"


rule build_matrix:
    """Stack the offsets, correct their bias if asked to, and bin the features."""
    input:
        offsets=lambda w: collect(
            "<results>/forecast/{community}/samples/{lag}",
            community=w.community,
            lag=plan(w).lags(shift_days(w)),
        ),
        prior=prior_file,
        timeline=if_corrected(
            lambda w: collect("<results>/forecast/{community}/timeline", community=w.community), []
        ),
        wanted=if_corrected(samples_to_forecast, []),
        editors=if_corrected(editors_file, []),
    output:
        matrix=directory("<results>/forecast/{community}/{fit}matrix"),
    log:
        "<logs>/build_matrix/{community}/{fit}matrix.log",
    benchmark:
        "<logs>/build_matrix/{community}/{fit}matrix.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 0.6),
        runtime=scaled(10, 0.003),
    params:
        code=code_of("forecast/build_matrix", "forecast/prior/shipped.json"),
        files=stamp_of(prior_file, if_corrected(editors_file, [])),
        seed=SEED,
        prior=lambda w: plan(w).prior_in_use(),
        editors=if_corrected(lambda w: plan(w).editors, None),
        settings=lambda w: plan(w).pick("method", "max_samples", "quitter_share"),
    script:
        "../../scripts/forecast/build_matrix.py"


rule train_members:
    """Train a batch of members of one kind, and keep their held-out forecasts."""
    input:
        matrix=rules.build_matrix.output.matrix,
    output:
        batch=directory("<results>/forecast/{community}/{fit}members/{kind}/{first}-{last}"),
    log:
        "<logs>/train_members/{community}/{fit}{kind}/{first}-{last}.log",
    benchmark:
        "<logs>/train_members/{community}/{fit}{kind}/{first}-{last}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 1.5),
        runtime=scaled(15, lambda w: 0.0002 * (100 + int(w.last) - int(w.first))),
    params:
        code=lambda w: code_of("forecast/train_members", f"forecast/members/{w.kind}.py")(w),
        seed=SEED,
    script:
        "../../scripts/forecast/train_members.py"


rule solve_weights:
    """Take the members' error moments, solve for their weights, calibrate, and save the model."""
    input:
        matrix=rules.build_matrix.output.matrix,
        batches=member_batches,
        timeline=rules.cut_timeline.output.timeline,
        prior=prior_file,
        names=name_files,
    output:
        model=directory("<results>/forecast/{community}/{fit}model"),
    log:
        "<logs>/solve_weights/{community}/{fit}model.log",
    benchmark:
        "<logs>/solve_weights/{community}/{fit}model.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 3, of="matrix"),
        runtime=scaled(15, 0.003),
    params:
        code=code_of("forecast/solve_weights"),
        prior=lambda w: plan(w).prior_in_use(),
        shift_days=shift_days,
        settings=lambda w: plan(w).pick("weights", "shrinkage"),
        horizon_days=lambda w: plan(w).horizon_days,
        reading=lambda w: COMMUNITIES[w.community].only(ReadOptions)
        | COMMUNITIES[w.community].only(Selection),
    script:
        "../../scripts/forecast/solve_weights.py"


rule apply_model:
    """Forecast the editors who were active in the year before the cutoff."""
    input:
        model="<results>/forecast/{community}/model",
        samples=samples_to_forecast,
        timeline=rules.cut_timeline.output.timeline,
        editors=editors_file,
    output:
        spreadsheet=report(
            "<results>/forecast/{community}/forecast.csv",
            caption="../../report/forecast_table.rst",
            category="Forecast",
            subcategory="{community}",
        ),
        table="<results>/forecast/{community}/forecast.parquet",
    log:
        "<logs>/apply_model/{community}.log",
    benchmark:
        "<logs>/apply_model/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 4, of="samples"),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/apply_model"),
        files=stamp_of(editors_file),
        settings=lambda w: plan(w).pick("editors", "pseudonyms"),
    script:
        "../../scripts/forecast/apply_model.py"


rule write_submission:
    """Write the forecast in the 2011 contest's format."""
    input:
        table=rules.apply_model.output.table,
    output:
        submission="<results>/forecast/{community}/submission.csv",
    log:
        "<logs>/write_submission/{community}.log",
    localrule: True
    conda:
        CONDA_ENV
    params:
        code=code_of("forecast/write_submission"),
    script:
        "../../scripts/forecast/write_submission.py"


rule measure_importance:
    """Shuffle each feature and each family, and see how much the error grows."""
    input:
        model="<results>/forecast/{community}/model",
        matrix="<results>/forecast/{community}/matrix",
        batches=lambda w: collect(
            "<results>/forecast/{community}/members/{batch}", **w, batch=plan(w).batches()
        ),
    output:
        importance="<results>/forecast/{community}/importance.csv",
    log:
        "<logs>/measure_importance/{community}.log",
    benchmark:
        "<logs>/measure_importance/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 1, of="matrix"),
        runtime=scaled(20, 0.005, of="matrix"),
    params:
        code=code_of("forecast/measure_importance"),
        seed=SEED,
    script:
        "../../scripts/forecast/measure_importance.py"
