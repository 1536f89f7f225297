# Models -> scores beside baselines -> metrics.json and report.html.


rule score_backtests:
    """Set each backtest beside the baselines and what happened. One job loads LightGBM for them all."""
    input:
        models=in_backtests("model"),
        matrices=in_backtests("matrix.npz"),
        timeline=rules.cut_timeline.output.timeline,
        editors=trained_for_file,
    output:
        scored="<results>/forecast/{community}/backtest/scored.parquet",
    log:
        "<logs>/score_backtests/{community}.log",
    benchmark:
        "<logs>/score_backtests/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 4, of="timeline"),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/score_backtests"),
        files=stamp_of(trained_for_file),
        seed=SEED,
        editors=lambda w: plan(w).trained_for(),
    script:
        "../../scripts/forecast/score_backtests.py"


rule summarise_scores:
    """Score the forecast itself if its period is over, and pool the scores, with intervals."""
    input:
        model="<results>/forecast/{community}/model",
        matrix="<results>/forecast/{community}/matrix.npz",
        timeline=rules.cut_timeline.output.timeline,
        edits="<results>/forecast/{community}/edits.parquet",
        history="<results>/forecast/{community}/history.json",
        editors=editors_file,
        backtests=rules.score_backtests.output.scored,
    output:
        scored="<results>/forecast/{community}/scored.parquet",
        metrics="<results>/forecast/{community}/metrics.json",
    log:
        "<logs>/summarise_scores/{community}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 1.5),
        runtime=scaled(10, 0.01),
    params:
        code=code_of("forecast/summarise_scores"),
        files=stamp_of(editors_file),
        seed=SEED,
        editors=lambda w: plan(w).editors,
    script:
        "../../scripts/forecast/summarise_scores.py"


rule report_forecast:
    """Write the page for people."""
    input:
        forecast=rules.apply_model.output.table,
        model="<results>/forecast/{community}/model",
        matrix="<results>/forecast/{community}/matrix.npz",
        timeline=rules.cut_timeline.output.timeline,
        history="<results>/forecast/{community}/history.json",
        contacts=rules.issue_forecast.output.table,
        track_record=rules.issue_forecast.output.track_record,
        monthly=rules.look_ahead.output.monthly,
        outlook=rules.look_ahead.output.table,
        year=rules.look_ahead.output.summary,
        metrics=rules.summarise_scores.output.metrics,
        importance=rules.measure_importance.output.importance,
    output:
        page=report(
            "<results>/forecast/{community}/report.html",
            caption="../../report/forecast_page.rst",
            category="Forecast",
            subcategory="{community}",
        ),
    log:
        "<logs>/report_forecast/{community}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 1),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/report_forecast", "report/components/templates/*"),
        backtests=lambda w: plan(w).backtests,
    script:
        "../../scripts/forecast/report_forecast.py"
