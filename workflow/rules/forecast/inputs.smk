# Input functions of the forecast's rules: the files that each reads, as the config decides them.

TIMELINE = "<results>/forecast/{community}/timeline.npz"


def plan(wildcards):
    """Return the community's forecast settings."""
    return COMMUNITIES[wildcards.community].forecast


def shift_days(wildcards):
    """Return the days from a backtest's cutoff to the forecast's, or 0 for the forecast itself."""
    return int(wildcards.get("fit", "").removeprefix("backtest/").rstrip("/") or 0)


def of_each_fit(file):
    """Make an input function that names this file of the forecast, and then of each backtest."""
    return lambda wildcards: [
        f"<results>/forecast/{wildcards.community}/{fit}{file}"
        for fit in ["", *(f"backtest/{shift}/" for shift in plan(wildcards).backtest_shifts())]
    ]


def timeline_files(wildcards):
    """Name timeline.npz and then its shards, for `load_timeline`."""
    return [TIMELINE.format(**wildcards), *of_each_shard(f"{IN_SHARD}/timeline.npz")(wildcards)]


def sample_batches(wildcards):
    folder = f"<results>/forecast/{wildcards.community}/samples"
    return [f"{folder}/{batch}" for batch in plan(wildcards).lag_batches(shift_days(wildcards))]


def member_batches(wildcards):
    folder = f"<results>/forecast/{wildcards.community}/{wildcards.get('fit', '')}members"
    return [f"{folder}/{batch}" for batch in plan(wildcards).member_batches()]


def editors_file(wildcards):
    return plan(wildcards).editors if isinstance(plan(wildcards).editors, str) else []


def target_editors_file(wildcards):
    return editors_file(wildcards) if plan(wildcards).target_editors() else []


def prior_file(wildcards):
    prior = plan(wildcards).matrix_settings()["prior"]
    return [] if prior in ("shipped", "none") else prior


def organisations_file(wildcards):
    given = plan(wildcards).organisations
    return given if isinstance(given, str) and plan(wildcards).by else []


def cohort_files(wildcards):
    """Name the files that list cohorts' members."""
    return [cohort.people for cohort in plan(wildcards).cohorts.values() if isinstance(cohort.people, str)]
