# Keeps one community's failure from stopping the others. Included after their rules, which it amends.
#
# The profile's `keep-going` does that for jobs. But a missing input would stop Snakemake before any job, or let
# it take older results for current. So such an input is replaced with the output of a job that fails.

import hashlib
import inspect
from functools import wraps

from wikicast.runtime.jobs import JobFailure, failure_of

REFUSAL = "<results>/forecast/{community}/.refused-{fault}"
FAULTS = {}  # the message for each value of `fault`


def refusal(wildcards, cause):
    """Name the output of a job that fails with this message."""
    fault = hashlib.sha256(cause.encode(errors="replace")).hexdigest()[:12]
    FAULTS[fault] = cause
    return REFUSAL.format(community=wildcards.community, fault=fault)


def fault_of(file):
    """Say why a file cannot be an input, or return None if it can be read or some rule makes it."""
    if file.startswith("<") or os.access(file, os.R_OK):
        return None
    if any(defined.is_producer(file) for defined in workflow.rules):
        return None
    if os.path.exists(file):
        return f"{file}: this file cannot be read; correct its permissions"
    return f"{file}: no such file; correct the path"


def checked_input(function):
    """Wrap an input function, so that a file that it cannot provide fails only the jobs that need it."""

    @wraps(function)
    def inputs(wildcards):
        try:
            files = function(wildcards)
        except (WikicastError, OSError) as error:
            return refusal(wildcards, str(error))
        causes = filter(None, (fault_of(str(file)) for file in flatten([files])))
        return [refusal(wildcards, cause) for cause in causes] or files

    return inputs


def checked_param(function):
    """Wrap a param, so that it is None if it cannot be known because an input of its job is refused."""

    @wraps(function)
    def param(wildcards):
        try:
            return function(wildcards)
        except (WikicastError, OSError) as error:
            if str(error) not in FAULTS.values():
                raise

    return param


for defined in workflow.rules:
    if workflow.is_main_process and is_ours(defined) and "community" in defined.wildcard_names:
        for items, checked in ((defined.input, checked_input), (defined.params, checked_param)):
            for name, item in items.items():
                if inspect.isfunction(item) and len(inspect.signature(item).parameters) == 1:
                    setattr(items, name, checked(item))


include: "refusals.smk"


def unmade_files():
    """Collect the outputs of the jobs that this run should have finished, and did not."""
    return {str(file) for job in workflow.dag.needrun_jobs() for file in job.output}


def failures_by_community():
    """Find why each community with an unfinished job has no result. The job that failed may be a shared one."""
    dag, causes = workflow.dag, {}
    for failed in sorted(workflow.scheduler.failed, key=lambda job: (job.rule.name, list(job.log))):
        failure = failure_of(failed.rule.name, list(map(str, failed.log)))
        for job in dag.bfs(dag.depending, failed):
            causes.setdefault(job.wildcards.get("community"), failure)
    stopped = JobFailure("the run was stopped before this community was finished; run it again")
    unfinished = {job.wildcards.get("community") for job in dag.needrun_jobs()}
    return {name: causes.get(name, stopped) for name in COMMUNITIES if name in unfinished}
