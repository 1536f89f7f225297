# Edit table -> samples -> training matrix -> base models -> ensemble -> forecast.
#
# A rule with a `shards` input gathers the results of shards.smk. A small history is one shard with no jobs of
# its own: that input is then empty, and the rule runs the shard's function itself.
#
# `{fit}` is empty for the forecast itself, and `backtest/DAYS/` for the same method run that many days earlier.

from wikicast.forecast.methods import METHODS
from wikicast.forecast.models.registry import MODELS
from wikicast.forecast.settings import OFFSET_DAYS
from wikicast.history.settings import ReadOptions, EditFilterSettings


wildcard_constraints:
    fit=r"(?:backtest/\d+/)?",
    kind="[a-z_]+",
    first=r"\d+",
    last=r"\d+",


rule cut_timeline:
    """Cut the history at the cutoff, so that no later stage sees what came after."""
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
    """Compute the features and targets at each offset from `first` to `last` days before the cutoff."""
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
    """Assemble the training matrix: choose the samples, bin their features, and apply the prior."""
    input:
        offsets=if_whole(sample_batches),
        plan=if_sharded("<results>/forecast/{community}/{fit}plan.npz"),
        shards=of_each_shard("<results>/forecast/{community}/{fit}encoded/{number}.npz"),
        prior=prior_file,
        timeline=TIMELINE,
        editors=target_editors_file,
    output:
        matrix="<results>/forecast/{community}/{fit}matrix.npz",
    log:
        "<logs>/build_matrix/{community}/{fit}matrix.log",
    benchmark:
        "<logs>/build_matrix/{community}/{fit}matrix.tsv"
    conda:
        CONDA_ENV
    resources:
        mem_mb=scaled(1500, 3, of="offsets shards"),
        runtime=scaled(10, 0.003),
    params:
        code=code_of("forecast/build_matrix", "forecast/prior/shipped.json"),
        files=stamp_of(prior_file, target_editors_file),
        seed=SEED,
        lags=lambda w: plan(w).lags(shift_days(w)),
        settings=lambda w: plan(w).matrix_settings(),
    script:
        "../../scripts/forecast/build_matrix.py"


rule train_batch:
    """Train a batch of base models of one kind, and save their held-out predictions."""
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
        code=lambda w: code_of("forecast/train_batch", f"forecast/models/{MODELS[w.kind].module}.py")(w),
        seed=SEED,
    script:
        "../../scripts/forecast/train_batch.py"


rule solve_weights:
    """Weigh the base models by their held-out errors, calibrate the ensemble, and save the model."""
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
        history_settings=lambda w: COMMUNITIES[w.community].only(ReadOptions)
        | COMMUNITIES[w.community].only(EditFilterSettings),
    script:
        "../../scripts/forecast/solve_weights.py"


rule apply_model:
    """Forecast the editors who were active in the year before the cutoff."""
    input:
        model="<results>/forecast/{community}/model",
        timeline=timeline_files,
        edits="<results>/forecast/{community}/edits.parquet",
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
        total="<results>/forecast/{community}/total.json",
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
    """Compute the permutation importance of each feature and each family."""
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
