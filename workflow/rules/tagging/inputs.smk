# Each corpus's plan of training, and the inputs and resources that follow from it.

from wikicast.tagging.models.registry import LEARNERS
from wikicast.tagging.plan import SENTENCES, WORDS
from wikicast.tagging.planning import make_plan, non_default_settings
from wikicast.tagging.settings import TaggingSettings

PLANS = {name: make_plan(corpus.tagging, SEED, corpus.time_ordered) for name, corpus in CORPORA.items()}
TRAINING = "<results>/tags/{corpus}/training"
WORD_COUNTS = f"{TRAINING}/views/{WORDS}.counts.npz"
LABEL_EMBEDDINGS = f"{TRAINING}/views/{SENTENCES}.labels.npz"
EMBEDDINGS_ENV = str(ROOT / "envs/embeddings.yaml")
ENCODING_BATCHES = 4


wildcard_constraints:
    view=rf"(?!{SENTENCES})[a-z]+\d*",
    member=r"\d+",


def member_spec(wildcards):
    """The specification of the member that the wildcards name."""
    return PLANS[wildcards.corpus].members[wildcards.member]


def for_each_member(pattern):
    """As an input: the file `pattern` of every member of the corpus's pool."""
    return lambda w: collect(pattern, corpus=w.corpus, member=PLANS[w.corpus].members)


def possible_learners(spec):
    """The registry entries of a member's learners. The number of labels, not yet known, decides which runs."""
    return {LEARNERS[spec.resolve(many_labels).learner] for many_labels in (False, True)}


def needs_label_features(wildcards, form):
    """Whether a member may need the labels' names in this form."""
    return any(entry.label_features == form for entry in possible_learners(member_spec(wildcards)))


def learner_code(script):
    """Like `code_of`, with the learners that the job's member uses, or else all the corpus's members."""

    def code(wildcards):
        pool = PLANS[wildcards.corpus].members.values()
        specs = [member_spec(wildcards)] if wildcards.get("member") else pool
        files = {entry.source_file for spec in specs for entry in possible_learners(spec)}
        return code_of(script, *sorted(files))(wildcards)

    return code


def feature_sets(wildcards):
    """The names of the corpus's feature sets, which the rules call views."""
    plan = PLANS[wildcards.corpus]
    return [*plan.vectorizers, *([SENTENCES] if plan.encoder else [])]


def word_counts_for_view(wildcards):
    """As an input: the word counts, on which every other feature set may build."""
    return [] if wildcards.view == WORDS else WORD_COUNTS


def view_minutes_per_mb(wildcards):
    """The time to fit and count a feature set, which grows with a topic model's sweeps."""
    return 0.1 + PLANS[wildcards.corpus].vectorizers[wildcards.view].sweeps / 1000


def training_memory(base, per_input_mb):
    """Like `scaled`, for a job that samples its input. A larger `member_entries` raises the bound."""

    def resource(wildcards, input, attempt):
        budget = PLANS[wildcards.corpus].splits.max_entries or float("inf")
        most = CORPUS_JOB_MB * max(1, budget / TaggingSettings.model_fields["member_entries"].default)
        return scaled(base, per_input_mb, most=most)(wildcards, input, attempt)

    return resource


def member_minutes_per_mb(wildcards):
    """A member's training time. A search multiplies it, the more so if it trains on every document."""
    iterations, batch, max_documents = member_spec(wildcards).search or (0, 0, 0)
    return 0.3 * (1 + iterations * batch / (50 if max_documents else 5))


def encoder_files(wildcards):
    """The files of the sentence model, if it is a folder."""
    return sorted(str(path) for path in Path(PLANS[wildcards.corpus].encoder.model).rglob("*.*"))


def reported(file, caption, label):
    """As an output: one of the corpus's results, which also goes into Snakemake's own report."""
    path, labels = f"<results>/tags/{{corpus}}/{file}", {"corpus": "{corpus}", "file": label}
    return report(path, caption=f"../../report/{caption}.rst", category="Tags", labels=labels)
