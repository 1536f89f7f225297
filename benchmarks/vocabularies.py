"""Time and memory of reading a simulated SKOS vocabulary, beside those of the RDF parser alone.

python benchmarks/vocabularies.py 1000000 ttl
"""

import argparse
import resource
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from pyoxigraph import Quad, RdfFormat, parse, serialize

from wikicast.corpus.vocabulary.read import read_vocabulary

HEADER = "@prefix : <http://example.org/subjects/> . @prefix s: <http://www.w3.org/2004/02/skos/core#> .\n"
BATCH = 10_000


def statements(size: int) -> Iterator[Quad]:
    """Simulate `size` concepts with six statements each."""
    for first in range(0, size, BATCH):
        concepts = (
            f':c{at} a s:Concept ; s:prefLabel "Subject number {at}"@en, "Schlagwort Nummer {at}"@de ; '
            f's:altLabel "Another name for {at}"@en ; s:notation "{at}" ; s:broader :c{at // 10} .\n'
            for at in range(first, min(first + BATCH, size))
        )
        yield from parse(HEADER + "".join(concepts), RdfFormat.TURTLE, lenient=True)


def main() -> None:
    """Write the vocabulary, read it, and print the CPU time and the peak memory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("concepts", type=int)
    parser.add_argument("ending", choices=["ttl", "rdf", "nt", "jsonld"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"simulated.{options.ending}")
        serialize(statements(options.concepts), path)
        started = time.process_time()
        concepts = read_vocabulary(path)
        read, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
        deque(parse(path=path, lenient=True), maxlen=0)
        ratio = (read - started) / (time.process_time() - read)
    print(f"{len(concepts):,} simulated concepts as {options.ending}: {read - started:.1f} CPU s", end=", ")
    print(f"{ratio:.1f} times the parser alone; {peak:.0f} MB")


if __name__ == "__main__":
    main()
