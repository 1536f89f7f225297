"""The report of a tagger that has a vocabulary, and too few labelled documents to train on."""

from markupsafe import Markup

from wikicast.corpus.settings import MIN_DECISIONS
from wikicast.io.files import StrPath
from wikicast.io.wording import plural
from wikicast.report.components.formats import count, decimal
from wikicast.report.components.page import Section, Tile, chips, code, paragraph, write_page
from wikicast.report.components.table import Column, table
from wikicast.report.tagging.formats import score_text
from wikicast.tagging.cold_start.evaluation import ColdStartResults


def _sample_table(results: ColdStartResults) -> Markup:
    rows = []
    for excerpt, tagged in results.sample:
        tags = zip(tagged.names or tagged.labels, tagged.scores, strict=True)
        rows.append(
            [excerpt.id, chips(f"{name} ({score_text(score)})" for name, score in tags), excerpt.text]
        )
    total = results.corpus.predict.documents
    spread = f"{count(len(rows))} of {count(total)}, evenly spread. " if len(rows) < total else ""
    columns = [Column("Document"), Column("To review"), Column("Text", wide=True)]
    return table("Tagged documents", columns, rows, note=f"{spread}All are in tags.csv.")


def write_cold_start_report(path: StrPath, name: str, results: ColdStartResults) -> None:
    """Write the report for the corpus called `name`."""
    corpus, scores = results.corpus, results.scores
    decided = f" and {plural(corpus.documents, 'decision')}" if corpus.documents else " alone"
    measured = f" Their mean F1 is {decimal(scores.mean_f1)}." if scores else ""
    tiles = [
        Tile("Concepts", count(len(results.vocabulary.available))),
        Tile("Decisions learnt from", count(corpus.documents)),
        Tile("Documents tagged", count(corpus.predict.documents)),
    ]
    if scores:
        tiles.append(Tile("Mean F1", decimal(scores.mean_f1), f"on {plural(scores.documents, 'document')}"))
    caveat = (
        "No tag is accepted, because too few documents have labels to show how often a tag is right. "
        "The scores put the tags in order, and are not measured probabilities for these documents."
    )
    advice = paragraph(
        "Review the tags with ",
        code("wikicast serve --feedback"),
        ", name that file as the corpus's ",
        code("feedback"),
        f", and run again. Every decision is learnt from. From {MIN_DECISIONS} on, the whole ensemble is "
        "trained, and this report gives its scores on held-out documents.",
    )
    none = paragraph(
        "There was no document to tag. Name a file or a folder of them as ", code("predict"), "."
    )
    write_page(
        path,
        title=f"Tags for {name}",
        subtitle="Started from a vocabulary",
        simulated=corpus.simulated,
        headline=f"The tags come from the vocabulary's names{decided}, and all need review.{measured}",
        tiles=tiles,
        lead=[caveat, advice],
        sections=[Section("Tags", [_sample_table(results) if results.sample else none])],
    )
