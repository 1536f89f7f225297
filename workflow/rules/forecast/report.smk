# Models -> scores beside baselines -> metrics.json and report.html.


rule score_fit:
    """Set a model's forecast beside the baselines' and beside what happened, where that is known."""
    input:
        model=rules.solve_weights.output.model,
        matrix=rules.build_matrix.output.matrix,
        samples=samples_to_forecast,
        timeline=rules.cut_timeline.output.timeline,
        edits="<results>/forecast/{community}/edits.parquet",
        history="<results>/forecast/{community}/history.json",
        editors=scored_editors_file,
    output:
        scored="<results>/forecast/{community}/{fit}scored.parquet",
    log:
        "<logs>/score_fit/{community}/{fit}scored.log",
    benchmark:
        "<logs>/score_fit/{community}/{fit}scored.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 1.5),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/score_fit"),
        files=stamp_of(scored_editors_file),
        seed=SEED,
        editors=scored_editors,
    script:
        "../../scripts/forecast/score_fit.py"


rule summarise_scores:
    """Pool the scores, with intervals from resampling editors."""
    input:
        forecast="<results>/forecast/{community}/scored.parquet",
        backtests=lambda w: collect(
            "<results>/forecast/{community}/backtest/{shift}/scored.parquet",
            **w,
            shift=plan(w).backtest_shifts(),
        ),
    output:
        metrics="<results>/forecast/{community}/metrics.json",
    log:
        "<logs>/summarise_scores/{community}.log",
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 20),
        runtime=scaled(10, 0.5),
    params:
        code=code_of("forecast/summarise_scores"),
        seed=SEED,
        about=lambda w: COMMUNITIES[w.community].pick("simulated") | plan(w).pick("method", "horizon_days"),
    script:
        "../../scripts/forecast/summarise_scores.py"


rule report_forecast:
    """Write the page for people."""
    input:
        forecast=rules.apply_model.output.table,
        model="<results>/forecast/{community}/model",
        matrix="<results>/forecast/{community}/matrix",
        samples=samples_to_forecast,
        timeline=rules.cut_timeline.output.timeline,
        history="<results>/forecast/{community}/history.json",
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
    script:
        "../../scripts/forecast/report_forecast.py"
