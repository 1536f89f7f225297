"""The limits that jobs are fitted to, from the output of scontrol and sinfo for an invented cluster."""

import pytest

from wikicast.errors import WikicastError
from wikicast.runtime.slurm import parse_cluster

PARTITIONS = """\
PartitionName=short Default=YES MaxTime=00:30:00 MaxCPUsPerNode=2 State=UP MaxMemPerNode=3000
PartitionName=long Default=NO MaxTime=2-01:00:00 MaxCPUsPerNode=UNLIMITED State=UP MaxMemPerNode=UNLIMITED
PartitionName=any Default=NO MaxTime=UNLIMITED MaxCPUsPerNode=UNLIMITED State=UP MaxMemPerNode=UNLIMITED
PartitionName=closed Default=NO MaxTime=UNLIMITED MaxCPUsPerNode=UNLIMITED State=DOWN MaxMemPerNode=UNLIMITED
"""
CLUSTER = parse_cluster(
    PARTITIONS, "short 8 16000\nlong 8 16000\nlong 2 64000\nany 1 500\nclosed 64 900000\n"
)


@pytest.mark.parametrize(
    ("partitions", "cpus", "minutes"),
    [(CLUSTER.default_partition, 2, 30), ("long", 8, 2940), ("short,any", 2, None), (None, 8, None)],
)
def test_a_partition_limits_what_its_nodes_offer(partitions, cpus, minutes):
    limits = CLUSTER.limits(partitions)
    assert (limits.cpus, limits.minutes) == (cpus, minutes)


def test_a_retry_gets_all_of_a_node_that_also_has_its_threads():
    long = CLUSTER.limits("long")
    assert [long.fit_memory("rule", 20000, least=10000, threads=n) for n in (1, 4)] == [20000, 16000]


def test_what_can_never_start_is_refused():
    with pytest.raises(WikicastError, match=r"3001 MB.* short has 3000 MB.*read:mem_mb=3000"):
        CLUSTER.limits("short").fit_memory("read", 3001, least=3001, threads=1)
    with pytest.raises(WikicastError, match=r"closed: .*\(short,long,any\)"):
        CLUSTER.limits("closed")
