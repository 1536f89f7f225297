"""The workflow's training steps in one process, for tests that need a model and not a DAG."""

import numpy as np
from scipy import sparse

from wikicast.corpus.documents import Document, Documents
from wikicast.corpus.simulate import simulate_documents
from wikicast.io import storage
from wikicast.tagging.combine import assemble
from wikicast.tagging.combine.ensemble import STACKINGS
from wikicast.tagging.evaluate.metrics import label_matrix, mean_f1
from wikicast.tagging.explain import Examples
from wikicast.tagging.matrices import lengths_of
from wikicast.tagging.members.member import train_member
from wikicast.tagging.members.pool import pool, view_options
from wikicast.tagging.members.segments import segment
from wikicast.tagging.model import Model
from wikicast.tagging.settings import TaggingSettings
from wikicast.tagging.views.build import fit_view


def simulated(count, seed=0):
    return Documents.from_rows(simulate_documents(count, seed))


def texts(*given, labels=None):
    labels = labels or [None] * len(given)
    return Documents.from_rows(
        Document(f"d{at}", text, labels=own) for at, (text, own) in enumerate(zip(given, labels, strict=True))
    )


def vectors(matrix, labels=None, names=()):
    dense = matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
    rows = (
        Document(f"d{at}", None, np.flatnonzero(row), row[row != 0], labels[at] if labels else None)
        for at, row in enumerate(dense)
    )
    return Documents.from_rows(rows, names)


def matrix(dense):
    return sparse.csr_array(np.asarray(dense, np.float32))


def train(documents, folder, *, recipes=None, time_ordered=False, **given):
    """A model that keeps every member."""
    settings = TaggingSettings(**{"search_iterations": 0, "topic_sweeps": 10} | given)
    recipes = recipes or list(pool(settings, 0).values())
    segments = segment(documents.labels, folds=settings.fold_count(), time_ordered=time_ordered)

    def stored(name, content):
        storage.save(folder / f"{name}.npz", content)
        return folder / f"{name}.npz"

    views, counts, members, rankings = {}, {}, {}, []
    for name in dict.fromkeys(["words", *(recipe.view for recipe in recipes)]):
        view = fit_view(name, documents, counts.get("words"), **view_options(name, settings, 0))
        views[name], counts[name] = stored(name, view), view.transform(documents, counts.get("words"))
    for recipe in recipes:
        member, ranked = train_member(recipe, counts[recipe.view], segments, 0)
        members[recipe.name] = recipe, stored(recipe.name, member)
        rankings.append(ranked)
    heldout = rankings, lengths_of(counts["words"])[segments.heldout], segments, 0
    assert np.isfinite(STACKINGS[settings.method].weigh(*heldout).worth([0]))
    combiner, combined = STACKINGS[settings.method].fit(*heldout)
    examples = Examples.of(documents.ids, counts["words"])
    assemble.save_model(
        folder / "model",
        members=members,
        views=views,
        parts={"combiner": stored("combiner", combiner), "examples": stored("examples", examples)},
        decision=assemble.decide(combined, segments, **settings.pick("method", "aim", "top_share")),
        about={
            "content": "text" if documents.is_text else "vectors",
            "feature_names": documents.feature_names,
            "labels": segments.labels,
            "label_names": {},
            "reading": {},
        },
    )
    return Model(folder / "model")


def f1_of(given, true):
    labels = sorted({label for own in (*given, *true) for label in own})
    return mean_f1(label_matrix(true, labels), label_matrix(given, labels))
