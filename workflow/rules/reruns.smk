# Closes the gaps through which Snakemake would keep an outdated result. It amends the rules before it.
#
# Snakemake compares a job's params as a set of unnamed values, and skips those that are not of a built-in type.
# So `a=True, b=False` would equal `a=False, b=True`, and a change in a dataclass would go unseen. And if its
# record of a job in .snakemake/ is gone, it takes the job's params to be unchanged. It also records the params of
# a job that failed, and so would next time accept the older results that follow from that job.

import hashlib
import inspect

from wikicast.runtime.jobs import has_failed


def is_watched(param):
    """Tell whether a param can trigger a rerun. As in Snakemake, one that takes `resources` cannot."""
    return not callable(param) or len(inspect.signature(param).parameters) == 1


def digest_by_name(params):
    """Make a param that changes whenever the value under any name does."""
    watched = {name: param for name, param in params.items() if is_watched(param)}

    def digest(wildcards):
        values = {name: param(wildcards) if callable(param) else param for name, param in watched.items()}
        return hashlib.sha256(repr(values).encode()).hexdigest()[:16]

    return digest


def rerun_if_unrecorded_or_failed(defined):
    """Make an input function that names no file, and forces a job whose params are unknown or that failed."""

    def check(wildcards):
        if workflow.is_main_process:
            outputs, _ = defined.expand_output(dict(wildcards))
            unrecorded = (file for file in outputs if workflow.persistence.metadata(file) is None)
            workflow.dag.forcefiles.update(file for file in unrecorded if Path(file).exists())
            missing = [file for file in outputs if not Path(file).exists()]
            if missing and any(map(has_failed, defined.expand_log(dict(wildcards)))):
                workflow.dag.forcefiles.update(missing)
        return []

    return check


def is_ours(defined):
    """Tell whether a rule is wikicast's. A workflow that uses this one as a module has rules of its own."""
    return Path(str(defined.basedir)).is_relative_to(ROOT)


for defined in workflow.rules:
    # A workflow that uses this one as a module may read this file again.
    if is_ours(defined) and defined.params and "params_digest" not in defined.params.keys():
        defined.set_params(params_digest=digest_by_name(defined.params))
        defined.set_input(rerun_if_unrecorded_or_failed(defined))
