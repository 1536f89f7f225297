# What the forecast's rules read, as the config decides it.

TIMELINE = "<results>/forecast/{community}/timeline.npz"


def plan(wildcards):
    return COMMUNITIES[wildcards.community].forecast


def shift_days(wildcards):
    return int(wildcards.get("fit", "").removeprefix("backtest/").rstrip("/") or 0)


def of_each_fit(file):
    return lambda wildcards: [
        f"<results>/forecast/{wildcards.community}/{fit}{file}"
        for fit in ["", *(f"backtest/{shift}/" for shift in plan(wildcards).backtest_shifts())]
    ]


def timeline_files(wildcards):
    """For `load_timeline`."""
    return [TIMELINE.format(**wildcards), *of_each_shard(f"{IN_SHARD}/timeline.npz")(wildcards)]


def sample_batches(wildcards):
    folder = f"<results>/forecast/{wildcards.community}/samples"
    return [f"{folder}/{batch}" for batch in plan(wildcards).lag_batches(shift_days(wildcards))]


def member_batches(wildcards):
    folder = f"<results>/forecast/{wildcards.community}/{wildcards.get('fit', '')}members"
    return [f"{folder}/{batch}" for batch in plan(wildcards).member_batches()]


def editors_file(wildcards):
    return plan(wildcards).editors if isinstance(plan(wildcards).editors, str) else []


def trained_for_file(wildcards):
    return editors_file(wildcards) if plan(wildcards).trained_for() else []


def prior_file(wildcards):
    prior = plan(wildcards).for_matrix()["prior"]
    return [] if prior in ("shipped", "none") else prior
