"""The section of the tag report on the order of the suggestions."""

from wikicast.report.components.formats import count, decimal, percent
from wikicast.report.components.page import Section
from wikicast.report.components.table import Cells, Column, meter, table_of
from wikicast.tagging.evaluation.ranking import FREQUENCIES, MAX_K
from wikicast.tagging.evaluation.results import Results

_FEW = 5
_RARE = FREQUENCIES["rarely"]
_GROUPS = {"never": "Never", "rarely": f"Rarely (1 to {_RARE})", "often": f"Often ({_RARE + 1} or more)"}


def ranking_section(results: Results) -> Section:
    """Tabulate the ranking metrics by k, and by how often training saw a label."""
    ranking, noun = results.metrics.ranking, results.noun
    if not ranking.documents:
        return Section("Suggestions in order", [f"No scored {noun} has a label to find."])
    summary = (
        f"The first suggestion is right for {percent(ranking.precision[1])} of the {noun}s. "
        f"On average the best {_FEW} hold {percent(ranking.recall[_FEW])} of a {noun}'s labels, "
        f"and the best {MAX_K} hold {percent(ranking.recall[MAX_K])}."
    )
    by_k: Cells[int] = {
        Column("Suggestions"): lambda k: f"Best {k}",
        Column("nDCG", decimal): lambda k: ranking.ndcg[k],
        Column("Precision", percent): lambda k: ranking.precision[k],
        Column("Recall", percent): lambda k: ranking.recall[k],
        Column("F1", decimal): lambda k: ranking.f1[k],
    }
    k_note = "nDCG is 1 when all the right labels come first, and falls the further down they are."
    groups = {_GROUPS[name]: group for name, group in ranking.by_frequency.items() if group.documents}
    by_group: Cells[str] = {
        Column("Seen in training"): lambda name: name,
        Column("Labels to find", count): lambda name: groups[name].assignments,
        Column(f"Recall at {_FEW}", percent): lambda name: meter(groups[name].recall[_FEW]),
        Column(f"Recall at {MAX_K}", percent): lambda name: groups[name].recall[MAX_K],
        Column(f"nDCG at {MAX_K}", decimal): lambda name: groups[name].ndcg[MAX_K],
    }
    groups_note = f"Each row scores the same suggestions, against just those true labels of a {noun}."
    blocks = [summary, table_of("Among the best suggestions", ranking.ndcg, by_k, note=k_note)]
    if len(groups) > 1:
        blocks.append(table_of("By how often a label was seen", groups, by_group, note=groups_note))
    return Section("Suggestions in order", blocks)
