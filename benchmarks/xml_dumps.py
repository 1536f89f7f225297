"""The dump reader beside mwxml, on one core and a simulated community; and its memory at two sizes.

python benchmarks/xml_dumps.py [--editors 2000]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path

import mwxml
import pyarrow.parquet as pq

from wikicast.history.readers.read import read_source
from wikicast.history.settings import ReadOptions
from wikicast.history.simulate import simulate

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from history import formats

TEXT_BYTES = 4000
REPEATS = 3
# VmHWM, unlike getrusage, does not start from the parent's peak.
PEAK = """
import re, sys
from wikicast.history.readers.read import ReadOptions, read_source
read_source(sys.argv[1], sys.argv[2], "edits", ReadOptions())
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024)
"""


def write_dump(path, editors, stub, copies=1):
    edits = next(simulate(editors))[0].sort_by([("page", "ascending"), ("timestamp", "ascending")])
    pages, number = [], 0
    for page, own in groupby(edits.to_pylist(), key=lambda edit: edit["page"]):
        revisions = []
        for edit in own:
            number += 1
            details = {
                "time": edit["timestamp"],
                "minor": edit["is_minor"],
                "anonymous": edit["is_anonymous"],
            }
            details |= {"comment": "c" * edit["comment_length"], "size": TEXT_BYTES}
            details |= {"parent": number - 1 if revisions else 0, "extra": f"<sha1>{number:031d}</sha1>"}
            revisions.append(formats.revision(number, edit["user"], page=page, **details))
        pages.append(formats.page_xml(revisions, stub=stub))
    # Markup makes a parser work, as it does in real text.
    wikitext = (
        "Some [[words]] and a &lt;ref&gt;note&lt;/ref&gt; in an ordinary sentence of an article.\n"
    ) * 53
    body = "".join(pages).replace("x" * TEXT_BYTES, wikitext)
    path.write_text(formats.wrap_xml(body * copies), encoding="utf-8")
    return number * copies


def with_wikicast(path):
    """Parses, and also writes the Parquet part."""
    read_source(path, path.parent / "part", "edits", ReadOptions())
    return pq.read_metadata(path.parent / "part/edits.parquet").num_rows


def with_mwxml(path):
    """Only parses."""
    with path.open("rb") as stream:
        return sum(1 for page in mwxml.Dump.from_file(stream) for _ in page)


def best_seconds(path, revisions):
    seconds = {with_wikicast: [], with_mwxml: []}
    for _ in range(REPEATS):
        for reader, taken in seconds.items():
            start = time.process_time()
            assert reader(path) == revisions
            taken.append(time.process_time() - start)
    return map(min, seconds.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--editors", type=int, default=2000)
    editors = parser.parse_args().editors
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "dump.xml")
        print("| Dump | Revisions | wikicast, a CPU-second | mwxml | Ratio |\n|---|---|---|---|---|")
        for name, count, stub in (("stub", editors, True), ("full text", editors // 4, False)):
            revisions = write_dump(path, count, stub)
            ours, theirs = best_seconds(path, revisions)
            rates = f"{revisions / ours:,.0f} | {revisions / theirs:,.0f} | {theirs / ours:.1f}x"
            print(f"| {name} | {revisions:,} | {rates} |", flush=True)
        for copies in (1, 8):
            revisions = write_dump(path, editors, stub=True, copies=copies)
            command = [sys.executable, "-c", PEAK, path, Path(scratch, "part")]
            peak = int(subprocess.run(command, capture_output=True, check=True).stdout)
            print(f"Peak memory for {revisions:,} revisions: {peak} MB")


if __name__ == "__main__":
    main()
