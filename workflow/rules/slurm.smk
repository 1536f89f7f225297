# Fits each job to the cluster's nodes. Slurm would keep a job that no node can hold in its queue for ever.

from wikicast.runtime.slurm import read_cluster

OTHER_CLUSTER = {"cluster", "clusters", "slurm_cluster"}


def fitted(submitted, name, cluster):
    """Make a resource that asks for what the rule does, within the limits of the job's partition."""
    wanted, settings = submitted.resources[name], workflow.resource_settings

    def resource(wildcards, input, attempt, async_run, threads=1):
        job = dict(
            input=input, attempt=attempt, threads=threads, rulename=submitted.name, async_run=async_run
        )
        request = wanted.evaluate(wildcards, **job).value
        if not isinstance(request, int):  # unknown until the job's inputs exist
            return request
        partitions = submitted.resources.get("slurm_partition").evaluate(wildcards, **job).value
        if partitions is None and not workflow.executor_settings.partition_config:
            partitions = cluster.default_partition
        limits = cluster.limits(partitions)
        if name == "runtime":
            return min(request, limits.minutes or request)
        if name == "mem_mb":
            first = wanted.evaluate(wildcards, **job | {"attempt": 1}).value
            return limits.fit_memory(submitted.name, request, least=first, threads=threads)
        if name == "cpus_per_task":
            limits.check_cpus(submitted.name, request)
        elif submitted.name in settings.overwrite_threads:
            limits.check_cpus(submitted.name, min(request, settings.max_threads or request))
        elif request > limits.cpus:
            # This option, unlike a rule's threads, reaches the Snakemake that runs inside each job.
            settings.max_threads = min(settings.max_threads or limits.cpus, limits.cpus)
        return request

    return resource


def fit_to_cluster():
    """Cap the threads, memory and time of the submitted rules, and refuse a job that could never start."""
    if workflow.executor_plugin.name != "slurm":
        return
    cluster = or_stop(read_cluster)
    for submitted in workflow.rules:
        if not workflow.is_local(submitted) and OTHER_CLUSTER.isdisjoint(submitted.resources):
            for name in {"_cores", "cpus_per_task", "mem_mb", "runtime"}.intersection(submitted.resources):
                submitted.resources[name] = fitted(submitted, name, cluster)
    # Check what is known already before anything is submitted. Setting `attempt` clears a job's resources.
    for job in workflow.dag.needrun_jobs():
        job.attempt = job.attempt
        job.resources
        job.attempt = job.attempt
