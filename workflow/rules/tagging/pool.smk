# Each corpus's pool of members, and the files and resources that follow from it.

from wikicast.tagging.members.pool import pool, view_options, views_of

POOLS = {name: pool(corpus.tagging, SEED) for name, corpus in CORPORA.items()}
TRAINING = "<results>/tags/{corpus}/training"


wildcard_constraints:
    view=r"[a-z]+\d*",
    member=r"\d{3}-[\w-]+",


def tagging_settings(*names):
    return lambda w: CORPORA[w.corpus].tagging.pick(*names)


def of_members(ending):
    return lambda w: collect(f"{TRAINING}/members/{{name}}{ending}", corpus=w.corpus, name=POOLS[w.corpus])


def view_names(wildcards):
    return views_of(CORPORA[wildcards.corpus].tagging, SEED)


def view_counts(wildcards, view):
    return f"{TRAINING}/views/{{view}}.counts.npz".format(corpus=wildcards.corpus, view=view)


def view_minutes_per_mb(wildcards):
    sweeps = CORPORA[wildcards.corpus].tagging.topic_sweeps if wildcards.view.startswith("topics") else 0
    return 0.1 + sweeps / 1000


def member_minutes_per_mb(wildcards):
    """A search multiplies the time, the more so if it trains on every document."""
    iterations, batch, documents = POOLS[wildcards.corpus][wildcards.member].search or (0, 0, 0)
    return 0.3 * (1 + iterations * batch / (50 if documents else 5))
