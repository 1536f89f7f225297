# Each corpus's plan, and the files and resources that follow from it.

from wikicast.tagging.models import LEARNER_FILES
from wikicast.tagging.methods import make_plan, non_default_settings
from wikicast.tagging.plan import SENTENCES

PLANS = {name: make_plan(corpus.tagging, SEED, corpus.time_ordered) for name, corpus in CORPORA.items()}
TRAINING = "<results>/tags/{corpus}/training"
WORDS = f"{TRAINING}/views/words.counts.npz"
EMBEDDINGS_ENV = str(ROOT / "envs/embeddings.yaml")
CAPTIONS = f"{TRAINING}/views/{SENTENCES}.captions.npz"
ENCODING_BATCHES = 4


wildcard_constraints:
    view=rf"(?!{SENTENCES})[a-z]+\d*",
    member=r"\d+",


def recipe_of(wildcards):
    return PLANS[wildcards.corpus].recipes[wildcards.member]


def of_members(pattern):
    return lambda w: collect(pattern, corpus=w.corpus, member=PLANS[w.corpus].recipes)


def learners_of(wildcards):
    recipe = recipe_of(wildcards)
    return {recipe.suited(many_labels).learner for many_labels in (False, True)}


def member_code(wildcards):
    learners = sorted(f"tagging/models/{LEARNER_FILES[name]}.py" for name in learners_of(wildcards))
    return code_of("tagging/train_member", *learners)(wildcards)


def views_of(wildcards):
    plan = PLANS[wildcards.corpus]
    return [*plan.views, *([SENTENCES] if plan.encoder else [])]


def member_minutes_per_mb(wildcards):
    """A search multiplies the time, the more so if it trains on every document."""
    iterations, batch, documents = recipe_of(wildcards).search or (0, 0, 0)
    return 0.3 * (1 + iterations * batch / (50 if documents else 5))


def encoder_files(wildcards):
    """None, unless the model is a folder."""
    return sorted(str(path) for path in Path(PLANS[wildcards.corpus].encoder.model).rglob("*.*"))


def reported(file, caption, label):
    path, labels = f"<results>/tags/{{corpus}}/{file}", {"corpus": "{corpus}", "file": label}
    return report(path, caption=f"../../report/{caption}.rst", category="Tags", labels=labels)
