"""The narrowest class that can be accepted."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tagging_support import matrix

from wikicast import Tagger
from wikicast.corpus.vocabulary.concepts import Concept, Concepts, Name
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.serve.project import Project, SuggestQuery
from wikicast.serve.schemas import SuggestOptions
from wikicast.tagging.classification.broader import BroaderClasses
from wikicast.tagging.classification.hierarchy import Hierarchy
from wikicast.tagging.evaluation.metrics import label_matrix

LEAVES = ["1.1.1", "1.1.2", "1.2.1", "1.2.2", "2.1.1", "2.1.2"]


@pytest.mark.parametrize(
    ("labels", "ancestors"),
    [
        (["54.72", "54.50", "18.10"], ["54"]),
        (["59.58", "59.5", "5", "78"], ["59.5", "59", "5"]),
        (["E52", "E5", "F31"], ["E5", "E"]),
        (["512", "510", "500", "004"], ["510", "500"]),
        (["103", "10", "1", "7"], []),
        (["4116433-7", "4116433-8"], []),
        (["Web 2.0", "Web 3.0"], []),
        (["EFG", "EF", "E"], []),
    ],
)
def test_notations_are_cut_and_other_labels_are_not(labels, ancestors):
    assert Hierarchy(labels, Vocabulary()).ancestors(labels[0]) == ancestors


def test_a_vocabulary_gives_its_links_even_in_a_cycle_or_else_its_notations():
    linked = [Concept("a", broader=["b", "x"]), Concept("b", broader=["c"]), Concept("c", broader=["a"])]
    assert Hierarchy(["a"], Vocabulary(Concepts.from_rows(linked), True)).ancestors("a") == ["b", "c"]
    numbered = Concepts.from_rows([Concept("a", notations=["5.1.2"]), Concept("b", notations=["5.1"])])
    assert Hierarchy(["a"], Vocabulary(numbered, True)).ancestors("a") == ["b", "5"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from([0, 0.125, 0.25, 0.5, 1]), min_size=6, max_size=6))
def test_the_narrowest_sure_class_is_given_unless_a_tag_in_it_is_accepted(scores):
    classes, hierarchy = ["1", "1.1", "1.2", "2", "2.1"], Hierarchy(LEAVES, Vocabulary())
    members, above = (label_matrix(map(hierarchy.ancestors, rows), classes) for rows in (LEAVES, classes))
    model = BroaderClasses(classes, np.zeros(5, bool), members, above, threshold=0.7)
    chosen = model.choose(matrix([scores]), matrix([np.equal(scores, 1)]))
    by_leaf = dict(zip(LEAVES, scores, strict=True))
    sure = [one for one in classes if sum(p for leaf, p in by_leaf.items() if leaf.startswith(one)) >= 0.7]
    narrower = [*sure, *(leaf for leaf in LEAVES if by_leaf[leaf] == 1)]
    expected = [one for one in sure if not any(other.startswith(f"{one}.") for other in narrower)]
    assert model.as_lists(chosen, Vocabulary()) == [expected]


def documents(count, seed):
    """Each text tells its main class, and nothing of its subclass."""
    draw = random.Random(seed)
    mains = [draw.randrange(1, 5) for _ in range(count)]
    texts = [f"cue{main} " + " ".join(f"w{draw.randrange(80)}" for _ in range(6)) for main in mains]
    return texts, [[f"{main}.{draw.randrange(1, 5)}"] for main in mains]


@pytest.mark.slow
@pytest.mark.parametrize("has_links", [False, True])
def test_a_main_class_is_given_where_no_subclass_is_sure(has_links, tmp_path):
    concepts = [Concept(f"top{main}", [Name(f"Main {main}")]) for main in range(1, 5)] + [
        Concept(f"{main}.{sub}", [Name("Part")], broader=[f"top{main}"])
        for main in range(1, 5)
        for sub in range(1, 5)
    ]
    fitted = Tagger(fast=True, vocabulary=Concepts.from_rows(concepts) if has_links else None)
    fitted.fit(*documents(400, 0)).save(tmp_path)
    tagger, (texts, labels) = Tagger(tmp_path), documents(100, 1)
    tags, prefix = tagger.tag(texts), "top" if has_links else ""
    right = [
        one.broader == [prefix + own[0][0]] for one, own in zip(tags, labels, strict=True) if one.broader
    ]
    assert len(right) > 80 and not any(any(one.accepted) for one in tags)
    for scores in (tagger.scores(texts, labels), fitted.evaluate(texts, labels, baseline=False).metrics):
        assert (scores.broader.documents, scores.broader.precision) == (len(right), np.mean(right))
    assert fitted.evaluate(baseline=False).metrics.broader.scored_on == "held_out"
    (response,) = Project(tmp_path).suggest([SuggestQuery(texts[0], SuggestOptions())])
    assert [subject.uri for subject in response.broader] == tags[0].broader != []
    assert [one.broader for one in tagger.tag(["", "\N{GRINNING FACE}"])] == [[], []]
    assert tagger.tag(["cue1 w1 w2 w3"])[0].broader_names == (["Main 1"] if has_links else None)
    assert tagger.set_params(exclude=[f"{prefix}1"]).tag(["cue1 w1 w2 w3"])[0].broader == []
