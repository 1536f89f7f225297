# Starts the jobs of this machine as forks of one process that has imported their libraries.
#
# Snakemake still writes each job's script, and watches its process. Jobs on a cluster, in a conda environment, in
# a container or with environment modules start a new Python as usual.

import atexit
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from subprocess import CalledProcessError

from wikicast.runtime.fingerprint import imported_names
from wikicast.runtime.fork_client import ForkClient, can_fork, job_environment

PREAMBLE_MODULES = ["snakemake.iocontainers", "snakemake.logging"]
MANY_JOBS = 10  # a run of so many is likely to call a kernel, so Numba is imported from the start


def fork_local_jobs():
    """Replace the step of Snakemake's `script:` directive that starts Python."""
    if not can_fork():
        return
    from snakemake.benchmark import benchmarked

    script_class, client = import_module("snakemake.script").PythonScript, ForkClient()
    start_python = script_class.execute_script
    atexit.register(client.close)
    shared = PREAMBLE_MODULES + (["numba"] if len(workflow.dag) >= MANY_JOBS else [])

    def execute_script(job, path, edit=False):
        exit_code = None
        if not (job.conda_env or job.container_img or job.env_modules or job.shadow_dir):
            exit_code = client.run(
                path,
                modules=[*shared, *imported_names(job.source, top_level_only=True)],
                environment=job_environment(job.threads, job.resources.get("tmpdir")),
                watch=(
                    partial(benchmarked, benchmark_record=job.bench_record)
                    if job.bench_record
                    else nullcontext
                ),
            )
        if exit_code is None:
            start_python(job, path, edit)
        elif exit_code:
            raise CalledProcessError(exit_code, path)

    script_class.execute_script = execute_script
