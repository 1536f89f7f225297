# Forecast and outlook -> whom to contact, the store of issued forecasts, and how the earlier ones did.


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
    script:
        "../../scripts/forecast/issue_forecast.py"
