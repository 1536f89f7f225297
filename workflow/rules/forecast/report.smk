# Models -> scores beside baselines -> metrics.json and report.html. outlook.html needs no model.


rule summarise_scores:
    """Score the forecast and its backtests, and compare them with the baselines."""
    input:
        models=of_each_fit("model"),
        matrices=if_whole(of_each_fit("matrix.npz")),
        shards=of_each_shard(f"{IN_SHARD}/scored"),
        timeline=timeline_files,
        edits="<results>/forecast/{community}/edits.parquet",
        history="<results>/forecast/{community}/history.json",
        editors=editors_file,
    output:
        metrics="<results>/forecast/{community}/metrics.json",
    log:
        "<logs>/summarise_scores/{community}.log",
    benchmark:
        "<logs>/summarise_scores/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 4, of="timeline", most=2500),
        runtime=scaled(10, 0.01),
    params:
        code=code_of("forecast/summarise_scores"),
        files=stamp_of(editors_file),
        seed=SEED,
        editors=lambda w: plan(w).editors,
        backtest_editors=lambda w: plan(w).target_editors(),
    script:
        "../../scripts/forecast/summarise_scores.py"


COMMUNITY_RESULTS = dict(
    timeline=timeline_files,
    history="<results>/forecast/{community}/history.json",
    left_out="<results>/forecast/{community}/left_out.csv",
    monthly=rules.look_ahead.output.monthly,
    outlook=rules.look_ahead.output.table,
    year=rules.look_ahead.output.summary,
    groups=rules.look_ahead.output.group_summary,
)
PAGE_SETTINGS = ("events", "terms", "pseudonyms")


rule report_outlook:
    """Write the report's outlook, health and groups as a page of their own, with no trained model."""
    input:
        **COMMUNITY_RESULTS,
    output:
        page="<results>/forecast/{community}/outlook.html",
    log:
        "<logs>/report_outlook/{community}.log",
    benchmark:
        "<logs>/report_outlook/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 1, most=2500),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/report_outlook", "report/components/templates/*"),
        settings=lambda w: plan(w).pick(*PAGE_SETTINGS),
    script:
        "../../scripts/forecast/report_outlook.py"


rule report_forecast:
    """Write the community's HTML report."""
    input:
        **COMMUNITY_RESULTS,
        newcomers=[rules.list_newcomers.output.table, rules.list_newcomers.output.summary],
        cohorts=rules.compare_cohorts.output.cohorts,
        events=rules.compare_cohorts.output.events,
        people=rules.apply_model.output.people,
        total=rules.apply_model.output.total,
        model="<results>/forecast/{community}/model",
        matrix="<results>/forecast/{community}/matrix.npz",
        contacts=rules.issue_forecast.output.table,
        track_record=rules.issue_forecast.output.track_record,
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
    benchmark:
        "<logs>/report_forecast/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 1, most=2500),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/report_forecast", "report/components/templates/*"),
        settings=lambda w: plan(w).pick(*PAGE_SETTINGS, "backtests"),
    script:
        "../../scripts/forecast/report_forecast.py"
