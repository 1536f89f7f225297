"""The last step of training: fit the decision, save the model, and say how each member did."""

import shutil
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wikicast.corpus.documents import Documents
from wikicast.io import storage
from wikicast.io.files import StrPath, atomic, write_json
from wikicast.io.model_folder import saving_model
from wikicast.tagging.combine.decision import Decision, fit_decision, fit_near_top, without_no_label
from wikicast.tagging.combine.voting import tally
from wikicast.tagging.evaluate.metrics import mean_f1
from wikicast.tagging.matrices import starts_of
from wikicast.tagging.members.pool import Recipe
from wikicast.tagging.members.segments import Segments
from wikicast.tagging.model import FORMAT_VERSION, KIND
from wikicast.tagging.ranked import Ranked
from wikicast.tagging.settings import Aim, Method


def decide(ranked: Ranked, segments: Segments, *, method: Method, aim: Aim, top_share: float) -> Decision:
    truth = segments.truth[segments.heldout]
    return fit_decision(ranked, truth, aim) if method == "stack" else fit_near_top(ranked, truth, top_share)


def save_model(
    folder: StrPath,
    *,
    members: Mapping[str, tuple[Recipe, StrPath]],
    views: Mapping[str, StrPath],
    parts: Mapping[str, StrPath],
    decision: Decision,
    about: Mapping[str, Any],
) -> None:
    """Gather the kept `members`, the views that they use, and the other stored `parts`."""
    used = sorted({"words", *(recipe.view for recipe, _ in members.values())})
    files = {f"members/{name}": path for name, (_, path) in members.items()}
    files |= {f"views/{name}": views[name] for name in used} | dict(parts)
    with saving_model(folder, KIND, FORMAT_VERSION) as draft:
        for name, path in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(path, draft / f"{name}.npz")
        storage.save(draft / "decision.npz", decision)
        write_json(draft / "tagger.json", {"members": list(members), "views": used, **about})


def describe_corpus(train: StrPath) -> dict[str, Any]:
    """What a model must know to read files like the one that it was trained on."""
    content = "text" if next(Documents.batches(train, 1)).is_text else "vectors"
    return {"content": content, "feature_names": Documents.load(train, ["id"]).feature_names}


def write_heldout(
    path: StrPath, ids: Sequence[str], ranked: Ranked, decision: Decision, segments: Segments
) -> None:
    """Each held-out document's candidates, their probabilities, and its tags."""
    scores, chosen = without_no_label(decision, ranked, segments.labels)
    names = pa.array(segments.labels, pa.string())

    def lists(values: pa.Array, held: np.ndarray) -> pa.Array:
        return pa.ListArray.from_arrays(starts_of(held.sum(axis=1)).astype(np.int32), values)

    columns = {
        "row": segments.heldout.astype(np.int32),
        "id": [ids[row] for row in segments.heldout],
        "labels": lists(names.take(ranked.labels[scores > 0]), scores > 0),
        "scores": lists(pa.array(scores[scores > 0], pa.float32()), scores > 0),
        "tags": lists(names.take(ranked.labels[chosen]), chosen),
    }
    with atomic(path) as draft:
        pq.write_table(pa.table(columns), draft, compression="zstd")


def describe_members(
    recipes: Sequence[Recipe],
    rankings: Sequence[Ranked],
    selection: Mapping[str, Any],
    ensemble: Ranked,
    decision: Decision,
    segments: Segments,
) -> dict[str, Any]:
    """The held-out mean F1 of the ensemble, of the plain vote, and of each member by half its top score."""
    truth = segments.truth[segments.heldout]

    def score(ranked: Ranked, chosen: np.ndarray | None = None) -> float:
        tags = ranked.matrix(truth.shape[1], ranked.near_top() if chosen is None else chosen)
        return round(mean_f1(truth, tags), 4)

    members = [
        {
            "name": recipe.name,
            "description": recipe.description,
            "score": score(ranked),
            "contribution": round(selection["contributions"][at], 6),
            "kept": at in selection["kept"],
        }
        for at, (recipe, ranked) in enumerate(zip(recipes, rankings, strict=True))
    ]
    validation = {
        "documents": len(ensemble),
        "ensemble": score(ensemble, decision.choose(ensemble)),
        "plain_vote": score(tally(rankings, np.ones((len(rankings), len(ensemble))), truth.shape[1])),
        "best_member": max(member["score"] for member in members),
    }
    return {"validation": validation, "members": members}
