# Forecast and outlook -> whom to contact, the store of issued forecasts, and how the earlier ones did.
# Timeline -> whom to welcome, and what followed each cohort's and event's date. Neither needs a trained model.


rule issue_forecast:
    """Store the forecast unless it is a backtest, score the earlier ones, and list whom to contact."""
    input:
        people=rules.apply_model.output.people,
        model="<results>/forecast/{community}/model",
        timeline=timeline_files,
        history="<results>/forecast/{community}/history.json",
        outlook=rules.look_ahead.output.table,
        year=rules.look_ahead.output.summary,
        monthly=rules.look_ahead.output.monthly,
    output:
        spreadsheet=report(
            "<results>/forecast/{community}/contacts.csv",
            caption="../../report/forecast_contacts.rst",
            category="Forecast",
            subcategory="{community}",
        ),
        table="<results>/forecast/{community}/contacts.parquet",
        track_record="<results>/forecast/{community}/track_record.json",
    log:
        "<logs>/issue_forecast/{community}.log",
    benchmark:
        "<logs>/issue_forecast/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 8, of="timeline", most=2500),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/issue_forecast"),
        store=f"{STORE}/forecasts/{{community}}",
        terms=lambda w: plan(w).terms,
    script:
        "../../scripts/forecast/issue_forecast.py"


rule list_newcomers:
    """List the arrivals of the last 30 days, and count retention by first experience."""
    input:
        timeline=timeline_files,
        details="<results>/forecast/{community}/edit_details.parquet",
        history="<results>/forecast/{community}/history.json",
    output:
        spreadsheet="<results>/forecast/{community}/newcomers.csv",
        table="<results>/forecast/{community}/newcomers.parquet",
        summary="<results>/forecast/{community}/newcomers.json",
    log:
        "<logs>/list_newcomers/{community}.log",
    benchmark:
        "<logs>/list_newcomers/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 4, of="timeline", most=2500),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/list_newcomers", "forecast/prior/shipped.json"),
        settings=lambda w: plan(w).pick("horizon_days", "pseudonyms"),
    script:
        "../../scripts/forecast/list_newcomers.py"


rule compare_cohorts:
    """Compare each cohort with people like it, and the months after each event with the outlook before it."""
    input:
        timeline=timeline_files,
        monthly=rules.look_ahead.output.monthly,
        people=cohort_files,
    output:
        cohort_table="<results>/forecast/{community}/cohorts.csv",
        cohorts="<results>/forecast/{community}/cohorts.json",
        event_table="<results>/forecast/{community}/events.csv",
        events="<results>/forecast/{community}/events.json",
    log:
        "<logs>/compare_cohorts/{community}.log",
    benchmark:
        "<logs>/compare_cohorts/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 4, of="timeline", most=2500),
        runtime=scaled(10, 0.005),
    params:
        code=code_of(
            "forecast/compare_cohorts", "forecast/prior/shipped.json", "community/outlook/coefficients.json"
        ),
        files=stamp_of(cohort_files),
        seed=SEED,
        settings=lambda w: plan(w).pick("cohorts", "events", "horizon_days", "active_edits", "pseudonyms"),
    script:
        "../../scripts/forecast/compare_cohorts.py"
