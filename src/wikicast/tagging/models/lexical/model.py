"""The stage that learns from the labels' names and relations, where there is anything to learn."""

from collections.abc import Sequence

import numpy as np

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.concepts import Concepts
from wikicast.io.storage import array_bytes, storable
from wikicast.tagging.cross_validation.splits import Splits
from wikicast.tagging.matrices import Matrix, column_counts, looked_up
from wikicast.tagging.models.lexical.index import NEARLY, TOGETHER, NameIndex
from wikicast.tagging.models.lexical.label_table import catalogue_of
from wikicast.tagging.models.lexical.matching import NameView, count_matches, fit_trust, texts_in
from wikicast.tagging.models.lexical.relations import LabelRelations
from wikicast.tagging.models.member import Member, OutOfFoldPredictions, Ranking
from wikicast.tagging.plan import NAMES
from wikicast.tagging.ranked import Ranked

# The other members learn the name of a label with more documents than this as they learn any word.
_RARE = 200
_WORTHWHILE_SHARE = 0.02
_SAMPLE = 500


@storable("Naming")
class LexicalModel:
    labels: Sequence[str]
    kinship: LabelRelations
    view: NameView
    member: Member
    audition: OutOfFoldPredictions


def _worth_matching(view: NameView, texts: Sequence[str], truth: Matrix) -> bool:
    """Whether enough of the labels given are rare ones whose names are in their texts."""
    rows, rare, found = np.arange(0, len(texts), -(-len(texts) // _SAMPLE)), column_counts(truth) < _RARE, 0
    for matches in view.matches([texts[row] for row in rows.tolist()]):
        labels = view.owners[matches.names]
        named = rare[labels] & (matches.measures[:, TOGETHER] >= NEARLY)
        found += looked_up(truth, labels[named], rows[matches.texts[named]]).sum()
        rows = rows[matches.size :]
    return found >= _WORTHWHILE_SHARE * truth.nnz * min(_SAMPLE / len(texts), 1)


def learn_names(documents: Documents, segments: Splits, concepts: Concepts | None) -> LexicalModel | None:
    """Without a vocabulary the labels are their own names, which codes are not."""
    sizes = column_counts(segments.truth)
    if not concepts and (
        not documents.is_text or sizes[sizes < _RARE].sum() < _WORTHWHILE_SHARE * sizes.sum()
    ):
        return None
    catalogue = catalogue_of(segments.labels, concepts)
    texts = texts_in(documents)
    view = NameView(NameIndex.of(catalogue.names, texts), catalogue.owners)
    if not concepts and not _worth_matching(view, texts, segments.truth):
        return None

    segments = segments.widened(catalogue.labels)
    parts = [*(learnt for learnt, _ in segments.rounds), np.arange(len(texts))]
    counts = count_matches(view, texts, segments.truth, parts)
    members = (
        Member(NAMES, None, Ranking(fit_trust(view, catalogue.kinds, own), segments.places)) for own in counts
    )
    ranked = [next(members).rank(view.matches([texts[row] for row in held])) for _, held in segments.rounds]
    member = next(members)
    heldout = Ranked.joined(ranked)[segments.file_order]
    audition = OutOfFoldPredictions(
        NAMES, "the labels' names, found in the text", heldout, array_bytes([view, member])
    )
    return LexicalModel(catalogue.labels, LabelRelations.of(catalogue), view, member, audition)
