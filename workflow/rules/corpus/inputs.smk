# What a corpus's rules read, as the config decides it.

from functools import cache

from wikicast.corpus.feedback.store import feedback_parameter, starts_from_names
from wikicast.corpus.files import files_in, inputs_within, train_paths
from wikicast.corpus.settings import exclusion_file, mulan_labels
from wikicast.io.remote.addresses import CONTENT, wiki_of

TRAIN_PATHS = {name: or_stop(train_paths, corpus) for name, corpus in CORPORA.items()}
COLD_STARTS = [name for name, corpus in CORPORA.items() if or_stop(starts_from_names, corpus, name)]


def named_in(setting):
    """As an input: the file that a corpus's setting names, if any."""
    return lambda w: getattr(CORPORA[w.corpus], setting) or []


def exclusions(wildcards):
    """As an input: the file of labels that are never given, if `exclude` names one."""
    return exclusion_file(CORPORA[wildcards.corpus]) or []


def parsed_vocabulary(wildcards):
    """As an input: the concept table of the corpus's vocabulary, if it has one."""
    path = f"<results>/tags/{wildcards.corpus}/reading/vocabulary.parquet"
    return path if CORPORA[wildcards.corpus].vocabulary else []


def concepts_of(wildcards):
    """As an input: the concepts to learn from, or nothing for a corpus whose labels are their own names."""
    corpus = CORPORA[wildcards.corpus]
    return rules.list_concepts.output.concepts if corpus.vocabulary or corpus.label_names else []


def own_train_files(wildcards):
    """The training files that the user has, as opposed to those that are downloaded."""
    return list(map(str, TRAIN_PATHS[wildcards.corpus]))


def train_sources(wildcards):
    """As an input: all training files, with those of a wiki's snapshot in the place of wikimedia:NAME."""
    corpus = CORPORA[wildcards.corpus]
    if not (wiki := next(filter(None, map(wiki_of, corpus.train)), None)):
        return own_train_files(wildcards)
    snapshot = snapshot_of(CONTENT, wiki)
    links = [
        SNAPSHOT_FILE.format(dataset=CONTENT, wiki=wiki, date=snapshot.date, file=name)
        for name in snapshot.files
    ]
    return list(map(str, train_paths(corpus, links)))


def arff_labels(wildcards):
    """As an input: Mulan's XML lists of labels that go with the training files."""
    corpus = CORPORA[wildcards.corpus]
    return [file for path in TRAIN_PATHS[wildcards.corpus] for file in mulan_labels(path, corpus)]


def nested_inputs(named):
    """As a param: the corpus's other inputs that lie inside the folders of this one, and are not part of it."""
    return lambda w: inputs_within(CORPORA[w.corpus], list(flatten([named(w)])))


def within(named):
    """The same input, with the files that are read from a folder in its place."""
    return lambda w: [
        file for path in flatten([named(w)]) for file in files_in(path, nested_inputs(named)(w))
    ]


@cache
def feedback_of(corpus):
    """As a param: the state of a corpus's review decisions.

    It is no input, because the file may not exist yet, and holds other corpora's decisions too.
    """
    path = CORPORA[corpus].feedback
    return path and or_stop(lambda path: feedback_parameter(path, corpus, warn=logger.warning), path)
