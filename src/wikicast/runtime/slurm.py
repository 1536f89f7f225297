"""The limits of a Slurm cluster's partitions, as `sinfo` and `scontrol` report them."""

import re
import subprocess
from dataclasses import dataclass
from typing import NamedTuple

from wikicast.errors import WikicastError

_OTHER_PARTITION = "name a partition with larger nodes as `slurm_partition` in slurm/config.yaml"


class NodeType(NamedTuple):
    """The most that one job can get on a kind of node in a partition. `minutes` is None for no limit."""

    partition: str
    cpus: int
    memory_mb: int
    minutes: int | None


@dataclass(frozen=True)
class PartitionLimits:
    """The nodes that a job may be given, in one partition or several."""

    nodes: tuple[NodeType, ...]

    @property
    def name(self) -> str:
        """The partitions, as Slurm writes a list of them."""
        return ",".join(dict.fromkeys(node.partition for node in self.nodes))

    @property
    def cpus(self) -> int:
        """The CPUs of the largest node."""
        return max(node.cpus for node in self.nodes)

    @property
    def minutes(self) -> int | None:
        """The longest time that a job may ask for, or None for no limit."""
        limits = [node.minutes for node in self.nodes]
        return None if None in limits else max(filter(None, limits))

    def check_cpus(self, rule: str, cpus: int) -> None:
        """Refuse a job that needs more CPUs than any node has."""
        if cpus > self.cpus:
            raise WikicastError(
                f"{rule} can never start: it asks for {cpus} threads, and the largest node of the partition "
                f"{self.name} has {self.cpus} CPUs; ask for fewer, or {_OTHER_PARTITION}"
            )

    def fit_memory(self, rule: str, wanted: int, *, least: int, threads: int) -> int:
        """Return the megabytes to ask for: `wanted`, or all of a node's. Refuse if that is under `least`."""
        large_enough = (node for node in self.nodes if node.cpus >= min(threads, self.cpus))
        most = max(node.memory_mb for node in large_enough)
        if least > most:
            raise WikicastError(
                f"{rule} can never start: it asks for {least} MB of memory, and the largest node of the "
                f"partition {self.name} has {most} MB; {_OTHER_PARTITION}, or try with less, by "
                f"--set-resources {rule}:mem_mb={most}"
            )
        return min(wanted, most)


@dataclass(frozen=True)
class Cluster:
    """The kinds of node in each partition of a Slurm cluster."""

    nodes: tuple[NodeType, ...]
    default_partition: str | None

    def limits(self, partitions: str | int | None) -> PartitionLimits:
        """Select the nodes of some comma-separated partitions, or of all if None."""
        names = str(partitions).split(",")
        nodes = tuple(node for node in self.nodes if partitions is None or node.partition in names)
        if not nodes:
            usable = PartitionLimits(self.nodes).name or "none"
            raise WikicastError(
                f"no job can start in the Slurm partition {partitions}: it is unknown, down or empty; "
                f"set `slurm_partition` in slurm/config.yaml to one that is up ({usable})"
            )
        return PartitionLimits(nodes)


def _minutes(limit: str) -> int | None:
    """Convert Slurm's `[days-]hours:minutes:seconds`. UNLIMITED gives None."""
    if not (match := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d+):\d+", limit)):
        return None
    days, hours, minutes = (int(part or 0) for part in match.groups())
    return max(1, (24 * days + hours) * 60 + minutes)


def _capped(amount: str, limit: str) -> int:
    """Apply a partition's limit, which is a number or UNLIMITED, to what a node has."""
    return min(int(amount), int(limit)) if limit.isdigit() else int(amount)


def parse_cluster(partitions: str, nodes: str) -> Cluster:
    """Parse the output of `scontrol show partition --oneliner` and of `sinfo --format "%R %c %m"`."""
    described = (dict(re.findall(r"(\w+)=(\S*)", line)) for line in partitions.splitlines())
    by_name = {fields["PartitionName"]: fields for fields in described if "PartitionName" in fields}
    found = []
    for name, cpus, memory in re.findall(r"^(\S+) (\d+)\+? (\d+)", nodes, re.MULTILINE):
        partition = by_name.get(name, {})
        if partition.get("State") == "UP":
            found.append(
                NodeType(
                    partition=name,
                    cpus=_capped(cpus, partition.get("MaxCPUsPerNode", "")),
                    memory_mb=_capped(memory, partition.get("MaxMemPerNode", "")),
                    minutes=_minutes(partition.get("MaxTime", "")),
                )
            )
    default = next((name for name, fields in by_name.items() if fields.get("Default") == "YES"), None)
    return Cluster(tuple(found), default)


def _ask(*command: str) -> str:
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise WikicastError(f"Slurm's {command[0]} failed ({answer.stderr.strip()}); run on a submit node")
    return answer.stdout


def read_cluster() -> Cluster:
    """Ask the cluster that this machine submits to for its partitions and nodes."""
    return parse_cluster(
        _ask("scontrol", "--all", "--oneliner", "show", "partition"),
        _ask("sinfo", "--all", "--noheader", "--exact", "--format", "%R %c %m"),
    )
