"""Scores that hold for titles, unfamiliar text, nonsense and texts behind front matter."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tagging_support import matrix, split, texts

from wikicast import Tagger
from wikicast.stats.links import sigmoid
from wikicast.tagging.ensemble.calibration import TITLE_BIAS, fit_calibration
from wikicast.tagging.ensemble.decision import fit_decision
from wikicast.tagging.evaluation.thresholds import ScoredTags
from wikicast.tagging.plan import DecisionPlan
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.reliability.familiarity import TextProfiles, fit_familiarity
from wikicast.tagging.reliability.front_matter import BodyFinder
from wikicast.tagging.reliability.front_matter_format_3 import FrontMatterFinder
from wikicast.tagging.reliability.kinds import KindEvidence, fit_kind_thresholds
from wikicast.tagging.reliability.passages import split_passages
from wikicast.tagging.reliability.safeguards import min_short_evidence
from wikicast.tagging.reliability.spans import UsualLayout, describe_spans
from wikicast.tagging.reliability.titles import heldout_titles, title_of
from wikicast.tagging.reliability.word_evidence import WordEvidence
from wikicast.tagging.vectorizers.terms import TermVocabulary

NOTICE = (
    "Terms of use\nAll rights are reserved by the publisher. No part of this work may be copied, stored or "
    "sent in any form without written permission. Printed on paper from managed forests, and bound by hand.\n"
    "Neither the author nor the editors give any warranty that it is free of errors, or accept liability for "
    "a loss that arises from its use. A catalogue record for it is available from the national library.\n"
)
THANKS = (
    "We thank our colleagues and two readers for their comments, and our families for their patience.\n"
    "Nobody but ourselves should be blamed for whatever mistakes remain."
)
NONSENSE = ["xqzv wjjc zzxq", "\U0001f9a9\U0001f9ff", "ქართული ენა"]


def records(count, seed):
    """Titles and abstracts in invented words, of which each of 30 labels has its own."""
    words = ["".join(word) for word in np.random.default_rng(0).choice(list("abdefghilmnoprstu"), (900, 7))]
    random, labels = np.random.default_rng(seed), np.arange(count) % 30

    def say(label, length):
        own = random.random(length) < 0.5
        chosen = np.where(
            own, 10 * label + random.integers(10, size=length), random.integers(900, size=length)
        )
        return " ".join(words[index] for index in chosen)

    labels = random.permutation(labels)
    return [f"{say(own, 4)}\n{say(own, 15)}. {say(own, 15)}." for own in labels], [
        [f"L{own}"] for own in labels
    ]


@pytest.fixture(scope="module")
def tagger():
    return Tagger(fast=True).fit(*records(450, seed=1))


@pytest.mark.slow
def test_nonsense_gets_no_tags_and_foreign_text_no_accepted_tag(tagger, tmp_path):
    new, _ = records(60, seed=2)
    foreign = [f"{text.split(chr(10))[0]} is what I said to my mum, but oh no, she did not" for text in new]
    assert all(not one.labels and one.unfamiliar for one in tagger.tag(NONSENSE))
    assert all(one.unfamiliar and max(one.scores, default=0) < 0.5 for one in tagger.tag(foreign))
    assert np.mean([one.accepted == [True] for one in tagger.tag(new)]) > 0.85

    mixed = [*new, *foreign, *NONSENSE, ""]
    metrics = tagger.evaluate(mixed, baseline=False).metrics
    assert metrics.unfamiliar == sum(bool(one.unfamiliar) for one in tagger.tag(mixed)) >= 63
    assert metrics.untagged == sum(not one.labels for one in tagger.tag(mixed)) >= 4
    tagger.report(tmp_path / "report.html", mixed, baseline=False)
    assert f"{metrics.unfamiliar} of the 124 documents tagged" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_notices_before_and_after_are_skipped_and_records_are_read_whole(tagger):
    new, _ = records(60, seed=2)

    def read(given):
        return np.array(tagger.model_.predict(texts(*given)).documents.texts)

    assert np.mean(read(new) == new) > 0.95
    assert np.mean(read([NOTICE + text for text in new]) == new) > 0.85
    for before in ("", NOTICE):
        assert np.mean(np.char.strip(read([f"{before}{text}\n{THANKS}" for text in new])) == new) > 0.85
    # A title above the notice stays if it is clear evidence for the body's label, as twelve words are.
    titles, abstracts = zip(
        *((" ".join(text.split()[:12]), text.split("\n")[1]) for text in new), strict=True
    )
    title_pages = [f"{title}\n{NOTICE}{body}" for title, body in zip(titles, abstracts, strict=True)]
    assert np.mean(np.char.startswith(read(title_pages), titles)) > 0.85


@pytest.mark.slow
def test_a_model_of_format_3_skips_front_matter_only(tagger):
    model, (new, _) = tagger.model_, records(20, seed=2)
    words = model.safeguards.front_matter
    finder = FrontMatterFinder(words.gains, words.document_shares, 0, min_gain=4, telling_evidence=12)
    model = replace(model, safeguards=replace(model.safeguards, front_matter=finder))
    followed = [f"{text}\n{NOTICE}" for text in new]
    read = model.predict(texts(*(NOTICE + text for text in new), *followed)).documents.texts
    assert np.mean(np.array(read) == new + followed) > 0.9


@pytest.mark.slow
def test_a_bare_title_needs_more_evidence_to_be_accepted(tagger):
    lenient, (new, _) = tagger.model_, records(300, seed=2)
    assert lenient.safeguards.min_short_evidence is None  # it has few labels
    profiles = lenient.safeguards.familiarity.profile(new)
    needed = min_short_evidence(lenient.safeguards.title_stack, profiles, n_labels=100)
    model = replace(lenient, safeguards=replace(lenient.safeguards, min_short_evidence=needed))
    titles, words = texts(*map(title_of, new)), model.safeguards.front_matter
    strict_tags, lenient_tags = (list(own.tag([titles])) for own in (model, lenient))
    prediction = model.predict(titles)
    evidence = words.total_evidence(prediction.word_counts, prediction.probabilities.labels[:, 0])
    is_enough = evidence >= model.safeguards.min_short_evidence
    accepted, otherwise = (
        np.array([any(one.accepted) for one in tags]) for tags in (strict_tags, lenient_tags)
    )
    assert (accepted == (otherwise & is_enough)).all() and 0 < accepted.sum() < otherwise.sum()
    assert [one.labels for one in strict_tags] == [one.labels for one in lenient_tags]


@pytest.mark.slow
def test_a_notice_after_a_short_record_is_not_taken_for_its_subject():
    (learnt, labels), (new, _) = records(450, seed=1), records(60, seed=2)
    tagger = Tagger(fast=True).fit([text.replace("\n", " ") for text in learnt], labels)
    # One-line records, whose first few words say little. The notice's last line could pass for a record.
    filler = "and so on " * 9
    followed = [f"{title_of(text)} {filler}\n{NOTICE}Legal deposit and imprint" for text in new]
    read = tagger.model_.predict(texts(*followed)).documents.texts
    assert np.mean([body.startswith(title_of(text)) for body, text in zip(read, new, strict=True)]) > 0.9


@pytest.mark.slow
def test_neither_the_batch_nor_saving_changes_any_kind_of_text(tagger, tmp_path):
    new, _ = records(3, seed=2)
    mixed = [title_of(new[0]), new[1], NOTICE + new[2], *NONSENSE, "", "\n.\n", title_of(new[1])]
    tagger.save(tmp_path)
    alone = [Tagger(tmp_path).tag([text], explain=True)[0][1:] for text in mixed]
    assert [one[1:] for one in tagger.tag(mixed, explain=True)] == alone


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (" A title\nIts abstract.", "A title"),
        ("a " * 50, "a " * 9 + "a"),
        ("a " * 50 + "\nb", "a " * 9 + "a"),
    ],
)
def test_a_title_is_the_first_line_or_the_first_words(text, title):
    assert title_of(text) == title


def test_documents_that_are_titles_already_are_not_cut():
    splits = split([["a"], ["b"]] * 30, folds=3)
    assert heldout_titles(texts(*["A short title"] * 60), splits) is None
    assert heldout_titles(texts(*["Title\nand a longer abstract"] * 60), splits).texts == ["Title"] * 60


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.text("ab .!\n\u3002", max_size=20), min_size=1, max_size=4))
@pytest.mark.slow
def test_passages_cover_each_text_once(given_texts):
    passages = split_passages(given_texts)
    for row, text in enumerate(given_texts):
        own = range(passages.indptr[row], passages.indptr[row + 1])
        assert own and "".join(text[passages.starts[i] : passages.ends[i]] for i in own) == text


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from(["word " * 11, "end. ", "\n"]), max_size=12), min_size=1, max_size=3)
)
@pytest.mark.slow
def test_spans_start_anywhere_end_with_a_line_and_skip_twenty_words_or_none(parts):
    given_texts, nothing = (
        ["".join(own).lstrip() for own in parts],
        WordEvidence(matrix(np.zeros((0, 1))), np.zeros(0)),
    )
    spans = describe_spans(
        given_texts, TermVocabulary(np.zeros(0, np.uint64)), nothing, UsualLayout(True, 2, 4)
    )
    passages = spans.passages
    for row, text in enumerate(given_texts):
        cuts = [*passages.starts[passages.indptr[row] : passages.indptr[row + 1]], len(text)]
        starts = [0, *(cut for cut in cuts[1:-1] if len(text[:cut].split()) >= 20)]
        ends = [cut for cut in cuts[1:-1] if "\n" in text[len(text[:cut].rstrip()) : cut]]
        ends = [len(text), *(cut for cut in ends[::-1] if len(text[cut:].split()) >= 20)]
        own = slice(*spans.indptr[row : row + 2])
        found = zip(passages.starts[spans.starts[own]], passages.ends[spans.ends[own] - 1], strict=True)
        assert list(found) == [(start, end) for start in starts for end in ends if start < end or not text]
    assert np.isfinite(list(spans.features.values())).all()


@pytest.mark.parametrize(
    ("text", "is_searched"),
    [
        ("A title\n" + "word " * 200, False),
        ("word " * 50, False),
        ("word " * 70, True),
        ("Terms of use\n" + "word " * 40 + "\nA title", True),
        ("\u56f3" * 60 + "\nA title", True),
    ],
)
def test_a_usual_record_or_a_short_text_is_not_searched(text, is_searched):
    finder = BodyFinder(matrix([[0]]), np.zeros(1), UsualLayout(True, max_lines=2, log_words=4), weights={})
    assert finder.may_have_notices(text) == is_searched


def test_familiarity_streams_more_texts_than_one_batch():
    known = [f"word{number % 7} word{number % 7} all" for number in range(5000)]
    documents = texts(*known, "a copy").with_groups(np.append(np.arange(5000), 0))
    model, (profiles,) = fit_familiarity(documents, [iter(known)])
    assert model.frequencies.tolist() == [5000, 715, 715, 714, 714, 714, 714, 714, 0]
    assert profiles.n_words.tolist() == [2] * 5000 and "texts" not in vars(documents)


def test_a_text_far_longer_than_the_training_texts_is_unfamiliar():
    words = [f"word{number}" for number in range(30)]
    short = [" ".join(np.roll(words, -start)[:5]) for start in range(300)]
    model, _ = fit_familiarity(texts(*short), [short])
    profiles = model.profile([" ".join(words[:length]) for length in (5, 10, 11)])
    assert (profiles.known_share == 1).all()
    assert replace(model, limits=model.limits * np.inf).is_unfamiliar(profiles).tolist() == [
        False,
        False,
        True,
    ]


def test_a_training_text_is_profiled_as_if_it_were_new():
    known = ["tram bus bus", "bus choir", "organ choir concert"]
    _, (left_out,) = fit_familiarity(texts(*known), [known])
    for row, text in enumerate(known):
        others = ["" if other == text else other for other in known]
        model, _ = fit_familiarity(texts(*others), [])
        np.testing.assert_allclose(model.profile([text]).features[0], left_out.features[row])
    assert left_out.known_share[0] == len("bus ") / len("tram bus ")


def test_each_kind_reaches_the_target_at_the_models_one_threshold():
    random = np.random.default_rng(0)

    def calibrated(highest):
        scores = np.sort(random.uniform(0.5, highest, 20_000).round(4))[::-1]
        return ScoredTags(scores, random.random(len(scores)) < scores, np.arange(len(scores)))

    known = np.ones(20_000)
    kinds = fit_kind_thresholds(
        [(0.9, 0.8)], KindEvidence(calibrated(1), known), KindEvidence(calibrated(0.94), known)
    )
    profiles, titles = TextProfiles(*[known] * 5), calibrated(0.94)
    ranked = Ranked(np.zeros((20_000, 1), np.int32), titles.scores[:, None].astype(np.float32))
    lowered = kinds.lower(ranked, profiles, np.ones(20_000, bool)).scores[:, 0]
    accepted = lowered.astype(float).round(4) >= 0.8
    assert titles.right[titles.scores >= 0.8].mean() < 0.88 < titles.right[accepted].mean()
    assert accepted.sum() > 2000 and (lowered[accepted] == ranked.scores[accepted, 0]).all()
    assert (np.diff(lowered) <= 0).all() and (lowered <= ranked.scores[:, 0]).all()
    assert (kinds.lower(ranked, profiles, np.zeros(20_000, bool)).scores == ranked.scores).all()


def test_calibration_mends_overconfidence_and_keeps_the_order():
    random = np.random.default_rng(0)
    logits = np.sort(random.uniform(-6, 6, 40_000))
    true = sigmoid(np.where(logits > 0, logits / 2, logits))
    calibration = fit_calibration(logits, random.random(len(true)) < true, 1.5, TITLE_BIAS)
    of_fold, refitted = (calibration.apply(logits, refitted=refitted) for refitted in (False, True))
    np.testing.assert_allclose(sigmoid(of_fold), true, atol=0.025)
    assert (np.diff(refitted) > 0).all() and (refitted <= of_fold).all()


@pytest.mark.parametrize(("right", "n_untagged"), [(False, 20), (True, 1)])
def test_implausible_labels_are_withheld_only_where_that_costs_next_to_nothing(right, n_untagged):
    top = np.append(np.linspace(0.001, 0.04, 20), np.full(980, 0.9))
    ranked = Ranked(np.zeros((1000, 1), np.int32), top[:, None].astype(np.float32))
    truth = matrix([[right, not right]] * 20 + [[1, 0]] * 980)
    assert (
        ~fit_decision(ranked, truth, DecisionPlan("mean", may_abstain=True)).choose(ranked)
    ).sum() == n_untagged
    assert fit_decision(ranked, truth, DecisionPlan("mean")).choose(ranked).all()


def test_words_are_counted_for_and_against_a_label():
    # The words: one of each label, a stop word, and one with too many labels to keep them all.
    gains = matrix([[1] + [0] * 39, [0, 1] + [0] * 38, [0] * 40, [0] * 10 + [1] * 30])
    finder = WordEvidence(gains, document_shares=np.array([0, 0, 0.5, 0]))
    n_for, n_against = finder.count_witnesses(matrix(np.ones((3, 4))), labels=np.array([0, 2, 40]))
    assert (n_for.tolist(), n_against.tolist()) == ([1, 0, 0], [1, 2, 0])
    evidence = finder.total_evidence(matrix(np.ones((2, 4))), labels=np.array([0, 2]))
    np.testing.assert_allclose(evidence, np.array([1, 0]) + 3 * np.log(0.7))
