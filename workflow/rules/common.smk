# The checked config, and helpers that every stage uses.

import os
import sys
import time

from wikicast.config import NAME_PATTERN, is_demo, load_config, refuse_inputs_among_results
from wikicast.errors import WikicastError
from wikicast.io.files import size_mb
from wikicast.report.headlines import closing_lines
from wikicast.runtime.fingerprint import fingerprint, stamp_files
from wikicast.runtime.folder_lock import claim_folder
from wikicast.runtime.jobs import ERROR_PREFIX, NOTICE


def or_stop(function, *arguments):
    """Call a function before any job starts. A user's error ends the run with one line, and no traceback."""
    try:
        return function(*arguments)
    except (WikicastError, OSError) as error:
        print(f"{ERROR_PREFIX}{error}", file=sys.stderr, flush=True)
        os._exit(1)


SETTINGS = or_stop(load_config, config)
or_stop(refuse_inputs_among_results, SETTINGS)
SEED = SETTINGS.seed
COMMUNITIES = SETTINGS.communities
CORPORA = SETTINGS.corpora
IS_DEMO = is_demo(config)
CONDA_ENV = str(ROOT / "envs/wikicast.yaml")
STARTED = time.time()


wildcard_constraints:
    community=NAME_PATTERN,
    corpus=NAME_PATTERN,


onstart:
    or_stop(claim_folder, str(SETTINGS.results))
    fit_to_cluster()
    fork_local_jobs()
    if workflow.local_exec:
        # The limit on jobs a second protects a cluster. With it, each finished job adds a round of scheduling
        # to every later second, and hundreds of short jobs spend a third of their time on that.
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    finish_run()


onerror:
    finish_run()


def finish_run():
    """Complete the index of communities, and print what there is to open."""
    or_stop(finish_index)
    for line in closing_lines(SETTINGS, since=STARTED, failed=failures_by_community()):
        logger.log(NOTICE, line)


def code_of(script, *resources):
    """A param that changes when the library code behind workflow/scripts/{script}.py does."""
    return lambda wildcards: fingerprint(ROOT / f"workflow/scripts/{script}.py", *resources)


def stamp_of(*inputs):
    """A param that changes with the names or contents of the files that input functions give."""
    return lambda wildcards: [stamp_files(flatten([named(wildcards)])) for named in inputs]


def scaled(base, per_input_mb=0, of=None, most=float("inf")):
    """A resource that grows with the job's input, or those named in `of`, and doubles on each retry.

    `base` and `most` are in the resource's unit, megabytes or minutes. `most` bounds the first request of a
    job that holds one shard at a time.
    """

    def resource(wildcards, input, attempt):
        rate = per_input_mb(wildcards) if callable(per_input_mb) else per_input_mb
        files = flatten([input[name] for name in of.split()]) if of else input
        return int(min(base + rate * sum(map(size_mb, files)), most) * 2 ** (attempt - 1))

    return resource
