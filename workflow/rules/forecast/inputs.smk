# What the forecast's rules read, as the config decides it.


def plan(wildcards):
    return COMMUNITIES[wildcards.community].forecast


def shift_days(wildcards):
    return int(wildcards.get("fit", "").removeprefix("backtest/").rstrip("/") or 0)


def samples_to_forecast(wildcards):
    return collect(
        "<results>/forecast/{community}/samples/{lag}",
        community=wildcards.community,
        lag=shift_days(wildcards),
    )[0]


def member_batches(wildcards):
    return collect(
        "<results>/forecast/{community}/{fit}members/{batch}", **wildcards, batch=plan(wildcards).batches()
    )


def editors_file(wildcards):
    return plan(wildcards).editors if isinstance(plan(wildcards).editors, str) else []


def prior_file(wildcards):
    return plan(wildcards).prior if plan(wildcards).prior_in_use() not in ("shipped", "none") else []


def if_corrected(function, otherwise):
    """Who is forecast affects training only under bias correction."""
    return lambda wildcards: function(wildcards) if plan(wildcards).quitter_share else otherwise


def scored_editors(wildcards):
    """A list made today favours those who stayed, so a backtest scores everyone unless it was trained for it."""
    return plan(wildcards).editors if plan(wildcards).quitter_share or not wildcards.fit else None


def scored_editors_file(wildcards):
    return editors_file(wildcards) if scored_editors(wildcards) else []
