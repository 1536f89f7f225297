"""The section of the tag report on the input: what was read, and what was left out and why."""

from itertools import islice

from wikicast.corpus.skipped import describe_reason
from wikicast.io.wording import plural
from wikicast.report.components.formats import count, number
from wikicast.report.components.page import Section, bullets, folded
from wikicast.tagging.evaluation.results import Results

_MAX_FILES_NAMED = 200


def _counts(results: Results) -> list[tuple[int, str]]:
    corpus, predict, noun = results.corpus, results.corpus.predict, results.noun
    counts = [
        (corpus.feedback, "Labelled by a reviewer's decision, from the feedback file"),
        (corpus.held_out, "Held out to be tagged and scored"),
        *(
            (amount, f"Not used in training ({describe_reason(reason)})")
            for reason, amount in corpus.skipped.items()
            if reason != "repeated"
        ),
        (corpus.skipped.get("repeated", 0), "Rows merged into another with the same id and text"),
        (corpus.duplicates, f"Copies or near-copies of an earlier {noun}"),
        (corpus.labels_seen_once, "Labels with one example, too few to learn well"),
        *((amount, f"Not tagged ({describe_reason(reason)})") for reason, amount in predict.skipped.items()),
        (predict.unseen_labels, f"Labels of the {noun}s to tag that training never saw"),
        (predict.also_in_train, f"{noun.title()}s to tag that are also in the training set, and not scored"),
        (predict.empty, f"Empty {noun}s to tag, which get no tags"),
        (corpus.repeated_ids + predict.repeated_ids, f"Ids shared by different {noun}s, all of them kept"),
    ]
    if labels := corpus.vocabulary:
        counts += [
            (labels.replaced, "Deprecated labels, learnt as their replacements"),
            (labels.unknown, "Labels left out, as the vocabulary lacks them (unmatched_labels.csv)"),
            (labels.ambiguous, "Labels left out, as they fit several concepts (unmatched_labels.csv)"),
            (labels.deprecated, "Labels left out, as deprecated with no replacement (unmatched_labels.csv)"),
        ]
    return counts


def inputs_section(results: Results) -> Section:
    """Count what was left out of training and tagging, and name the files that were not read."""
    corpus, noun = results.corpus, results.noun
    summary = (
        f"The model learnt from {plural(corpus.documents, noun)}, with "
        f"{number(corpus.labels_per_document)} labels each on average."
    )
    facts = [f"{what}: {count(amount)}" for amount, what in _counts(results) if amount]
    facts += [f"On every {noun}: {results.name(label)}" for label in corpus.labels_on_every_document]
    unread = corpus.unread_files | corpus.predict.unread_files
    files = bullets(f"{file}: {reason}" for file, reason in islice(unread.items(), _MAX_FILES_NAMED))
    spellings = bullets(f"{rare} as {usual}" for rare, usual in corpus.merged_labels.items())
    return Section(
        "What was read",
        [
            summary,
            bullets(facts),
            folded(f"Files that were not read: {count(len(unread))}", files),
            folded("Spellings read as one label", spellings),
            "Every figure on this page is in metrics.json, members.json or corpus.json.",
        ],
    )
