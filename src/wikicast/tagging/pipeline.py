"""Train a tagger in one process, by calling in order the functions that the workflow's rules call."""

from threadpoolctl import threadpool_limits

from wikicast.corpus.documents import Documents
from wikicast.corpus.vocabulary.vocabulary import Vocabulary
from wikicast.tagging.cross_validation.holdout import make_splits
from wikicast.tagging.ensemble.assemble import TrainedTagger, assemble
from wikicast.tagging.ensemble.combine import combine_members
from wikicast.tagging.headings.index import HeadingIndex
from wikicast.tagging.headings.training import with_headings
from wikicast.tagging.matrices import Matrix
from wikicast.tagging.model import FeatureExtractor, ModelMetadata
from wikicast.tagging.models.lexical.label_table import make_label_table
from wikicast.tagging.models.member import train_member
from wikicast.tagging.plan import SENTENCES, WORDS, TaggingPlan
from wikicast.tagging.reliability.titles import heldout_titles, title_features
from wikicast.tagging.vectorizers.build import fit_transform
from wikicast.tagging.vectorizers.embeddings.encoder import fetch_encoder


@threadpool_limits.wrap(1)  # as in a job of the workflow: threads would change the order of sums
def train(
    documents: Documents, plan: TaggingPlan, metadata: ModelMetadata, vocabulary: Vocabulary | None = None
) -> TrainedTagger:
    """Run every stage of training on prepared documents."""
    vocabulary = vocabulary or Vocabulary()
    concepts = vocabulary.concepts.live() or None

    # Rules build_view and segment_documents.
    vectorizers: dict[str, FeatureExtractor] = {}
    features: dict[str, Matrix] = {}
    for name, vectorizer_plan in plan.vectorizers.items():
        vectorizers[name], features[name] = fit_transform(vectorizer_plan, documents, features.get(WORDS))
    splits = make_splits(documents, features[WORDS], plan.splits)

    # Rules fetch_encoder, encode_batch and gather_sentences.
    label_embeddings = None
    if plan.encoder:
        vectorizers[SENTENCES] = encoder = fetch_encoder(plan.encoder)
        features[SENTENCES] = encoder.transform(documents)
        label_embeddings = encoder.encode(make_label_table(splits.labels, concepts).texts, as_queries=True)

    # Rule count_titles.
    titles = heldout_titles(documents, splits) if plan.combining.by_kind else None
    title_counts = {
        name: title_features(titles, own, vectorizers[WORDS]) for name, own in vectorizers.items()
    }

    # Rule train_member.
    members, predictions = [], []
    for spec in plan.members.values():
        member, out_of_fold = train_member(
            spec,
            features[spec.feature_set],
            splits,
            concepts,
            label_embeddings,
            title_counts[spec.feature_set],
        )
        members.append(member)
        predictions.append(out_of_fold)

    # Rules combine_members and save_tagger.
    combination = combine_members(
        predictions,
        documents=documents,
        word_counts=features[WORDS],
        splits=splits,
        plan=plan.combining,
        concepts=concepts,
    )
    if not vocabulary.closed:
        combination = with_headings(
            combination,
            documents=documents,
            word_counts=features[WORDS],
            splits=splits,
            plan=plan.combining,
            index=HeadingIndex.of_model(metadata.headings, vocabulary),
        )
    return assemble(
        documents=documents,
        word_counts=features[WORDS],
        splits=splits,
        vectorizers=vectorizers,
        members=members,
        predictions=predictions,
        combination=combination,
        plan=plan,
        metadata=metadata,
        vocabulary=vocabulary,
    )
