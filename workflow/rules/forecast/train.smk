# Edit table -> samples -> matrix -> members -> model -> forecast.
#
# `{fit}` is empty for the forecast itself, and `backtest/DAYS/` for the same method run that many days earlier.

from wikicast.forecast.methods import METHODS
from wikicast.forecast.settings import OFFSET_DAYS
from wikicast.history.settings import ReadOptions, Selection


wildcard_constraints:
    fit=r"(?:backtest/\d+/)?",
    kind="[a-z_]+",
    first=r"\d+",
    last=r"\d+",


rule cut_timeline:
    """Keep what was known at the cutoff."""
    input:
        edits="<results>/forecast/{community}/edits.parquet",
        blocks="<results>/forecast/{community}/blocks.parquet",
        days="<results>/forecast/{community}/days.parquet",
        history="<results>/forecast/{community}/history.json",
        shards=of_each_shard(f"{IN_SHARD}/timeline.npz"),
    output:
        timeline=TIMELINE,
    log:
        "<logs>/cut_timeline/{community}.log",
    benchmark:
        "<logs>/cut_timeline/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 10, most=2500),
        runtime=scaled(10, 0.02),
    params:
        code=code_of("forecast/cut_timeline"),
        settings=lambda w: COMMUNITIES[w.community].pick("cutoff"),
    script:
        "../../scripts/forecast/cut_timeline.py"


rule draw_samples:
    """Describe the editors as they were at each offset from `first` to `last` days before the cutoff."""
    input:
        timeline=TIMELINE,
    output:
        samples=directory("<results>/forecast/{community}/samples/{first}-{last}"),
    log:
        "<logs>/draw_samples/{community}/{first}-{last}.log",
    benchmark:
        "<logs>/draw_samples/{community}/{first}-{last}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(700, 2),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/draw_samples"),
        lags=lambda w: list(range(int(w.first), int(w.last) + 1, OFFSET_DAYS)),
        horizon_days=lambda w: plan(w).horizon_days,
    script:
        "../../scripts/forecast/draw_samples.py"


rule build_matrix:
    """Stack the offsets, correct their bias if asked to, and bin the features."""
    input:
        offsets=if_whole(sample_batches),
        plan=if_sharded("<results>/forecast/{community}/{fit}plan.npz"),
        pieces=of_each_shard("<results>/forecast/{community}/{fit}pieces/{number}.npz"),
        prior=prior_file,
        timeline=TIMELINE,
        editors=trained_for_file,
    output:
        matrix="<results>/forecast/{community}/{fit}matrix.npz",
    log:
        "<logs>/build_matrix/{community}/{fit}matrix.log",
    benchmark:
        "<logs>/build_matrix/{community}/{fit}matrix.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 3, of="offsets pieces"),
        runtime=scaled(10, 0.003),
    params:
        code=code_of("forecast/build_matrix", "forecast/prior/shipped.json"),
        files=stamp_of(prior_file, trained_for_file),
        seed=SEED,
        lags=lambda w: plan(w).lags(shift_days(w)),
        settings=lambda w: plan(w).for_matrix(),
    script:
        "../../scripts/forecast/build_matrix.py"


rule train_batch:
    """Train a batch of members of one kind, and keep their held-out forecasts."""
    input:
        matrix=rules.build_matrix.output.matrix,
    output:
        batch=directory("<results>/forecast/{community}/{fit}members/{kind}/{first}-{last}"),
    log:
        "<logs>/train_batch/{community}/{fit}{kind}/{first}-{last}.log",
    benchmark:
        "<logs>/train_batch/{community}/{fit}{kind}/{first}-{last}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 2),
        runtime=scaled(15, lambda w: 0.0002 * (100 + int(w.last) - int(w.first))),
    params:
        code=lambda w: code_of("forecast/train_batch", f"forecast/models/{w.kind}.py")(w),
        seed=SEED,
    script:
        "../../scripts/forecast/train_batch.py"


rule solve_weights:
    """Take the members' error moments, solve for their weights, calibrate, and save the model."""
    input:
        matrix=rules.build_matrix.output.matrix,
        batches=member_batches,
        timeline=timeline_files,
        names=name_files,
    output:
        model=directory("<results>/forecast/{community}/{fit}model"),
    log:
        "<logs>/solve_weights/{community}/{fit}model.log",
    benchmark:
        "<logs>/solve_weights/{community}/{fit}model.tsv"
    conda:
        CONDA_ENV
    threads: lambda w: 4 if METHODS[plan(w).method].weighs_each_tree else 1
    resources:
        mem_mb=scaled(1000, 3, of="matrix"),
        runtime=scaled(15, 0.003),
    params:
        code=code_of("forecast/solve_weights"),
        seed=SEED,
        settings=lambda w: plan(w).pick("weights", "shrinkage"),
        reading=lambda w: COMMUNITIES[w.community].only(ReadOptions)
        | COMMUNITIES[w.community].only(Selection),
    script:
        "../../scripts/forecast/solve_weights.py"


rule apply_model:
    """Forecast the editors who were active in the year before the cutoff."""
    input:
        model="<results>/forecast/{community}/model",
        timeline=timeline_files,
        editors=editors_file,
        shards=of_each_shard(f"{IN_SHARD}/people.parquet"),
    output:
        spreadsheet=report(
            "<results>/forecast/{community}/forecast.csv",
            caption="../../report/forecast_table.rst",
            category="Forecast",
            subcategory="{community}",
        ),
        table="<results>/forecast/{community}/forecast.parquet",
        people="<results>/forecast/{community}/people.parquet",
    log:
        "<logs>/apply_model/{community}.log",
    benchmark:
        "<logs>/apply_model/{community}.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1000, 2, of="timeline", most=2500),
        runtime=scaled(10, 0.005),
    params:
        code=code_of("forecast/apply_model"),
        files=stamp_of(editors_file),
        settings=lambda w: plan(w).pick("horizon_days", "editors", "pseudonyms"),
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
        matrix="<results>/forecast/{community}/matrix.npz",
        batches=member_batches,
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
