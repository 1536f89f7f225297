"""The section of the tag report on the model's mistakes, with example documents."""

from markupsafe import Markup

from wikicast.io.wording import plural
from wikicast.report.components.formats import count, decimal, percent
from wikicast.report.components.page import Section, bullets, chips, folded, isolated, strong
from wikicast.report.components.table import Cells, Column, table_of
from wikicast.report.tagging.documents import scored_chips
from wikicast.tagging.evaluation.mistakes import MIN_DOCUMENTS, ExampleDocument, Mistake
from wikicast.tagging.evaluation.record import Confusion, LabelScores
from wikicast.tagging.evaluation.results import Results


def mistakes_section(results: Results) -> Section:
    """List the weakest labels and the commonest confusions, each with examples that unfold."""
    metrics, name, noun = results.metrics, results.name, results.noun
    mistakes = results.mistakes
    excerpts = results.predict_excerpts if metrics.scored_on == "predict" else results.train_excerpts

    def described(example: ExampleDocument) -> Markup:
        excerpt = excerpts[example.row]
        has, got = chips(map(name, example.true)), scored_chips(results, example.tags.items())
        return Markup("{} {}<br>Has {}<br>Got {}").format(
            strong(isolated(excerpt.id)), isolated(excerpt.text), has or "no label", got or "no tag"
        )

    def examples(summary: str, mistake: Mistake) -> Markup:
        return folded(summary, bullets(map(described, mistakes.examples.get(mistake, ()))))

    def of_label(row: LabelScores) -> Markup:
        hits = round((row.recall or 0) * row.documents)
        missed = examples(f"Missed on {plural(row.documents - hits, noun)}", Mistake(missed=row.label))
        return missed + examples(
            f"Wrongly given to {plural(row.tagged - hits, noun)}", Mistake(given=row.label)
        )

    def of_pair(row: Confusion) -> Markup:
        mistake = Mistake(row.missed, row.given)
        return examples(f"Show {plural(len(mistakes.examples[mistake]), noun)}", mistake)

    labels: Cells[LabelScores] = {
        Column("Label"): lambda row: name(row.label),
        Column("F1", lambda f1: decimal(f1, 2)): lambda row: row.f1,
        Column("In training", count): lambda row: row.training_documents,
        Column("In scoring", count): lambda row: row.documents,
        Column("Examples", wide=True): of_label,
    }
    note = (
        f"Lowest F1 first. Labels on fewer than {MIN_DOCUMENTS} scored {noun}s are listed only if "
        "every label is that rare. Open a mistake to see examples; sometimes their own labels are wrong."
    )
    weakest = table_of("Weakest labels", mistakes.weakest, labels, note=note)

    sizes = {row.label: row.documents for row in metrics.per_label}
    pairs: Cells[Confusion] = {
        Column("Missed"): lambda row: name(row.missed),
        Column("Given instead"): lambda row: name(row.given),
        Column(f"{noun.title()}s", count): lambda row: row.documents,
        Column("Share of its uses", percent): lambda row: row.documents / sizes[row.missed],
        Column("Examples", wide=True): of_pair,
    }
    note = "A pair that is often confused both ways may be one subject under two names."
    return Section("Mistakes", [weakest, table_of("Confusions", metrics.confusions, pairs, note=note)])
