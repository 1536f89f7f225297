"""Write the pip sections of the conda environments from pyproject.toml and the pins in constraints.txt."""

import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

FOLDER = Path(__file__).parent


def name_of(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


pins = {name_of(line): line for line in (FOLDER / "constraints.txt").read_text().split()}
needed = map(
    name_of, tomllib.loads((FOLDER.parent / "pyproject.toml").read_text())["project"]["dependencies"]
)
listed = [pins[name] for name in needed if not name.startswith("snakemake")]
for path in FOLDER.glob("*.yaml"):
    head, marker, old = path.read_text().partition("  - pip:\n")
    extra = re.findall(r"(?:torch|transformers)==\S+", old)
    path.write_text(head + marker + "".join(f"      - {line}\n" for line in [*listed, *extra]))
