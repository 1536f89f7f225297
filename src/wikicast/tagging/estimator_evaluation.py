"""The methods by which `Tagger` evaluates its model, as the workflow and `wikicast eval` do."""

from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from wikicast.corpus.prepare import PreparedCorpus
from wikicast.errors import WikicastError
from wikicast.tagging.arguments import check_columns, to_labels, to_table, to_top_k
from wikicast.tagging.ensemble.assemble import TrainedTagger
from wikicast.tagging.model import TaggingModel

if TYPE_CHECKING:
    from wikicast.tagging.evaluation.results import Results
    from wikicast.tagging.evaluation.saved import FileScores


class FitRecord(NamedTuple):
    """What `fit` keeps for `evaluate`."""

    prepared: PreparedCorpus
    trained: TrainedTagger
    seed: int


class TaggerEvaluationMixin:
    """Adds `scores`, `evaluate` and `labels_to_check` to `Tagger`."""

    _fit_record: FitRecord | None

    @property
    def _current_model(self) -> TaggingModel:
        raise NotImplementedError

    @property
    def _column_labels(self) -> list[str]:
        raise NotImplementedError

    def scores(
        self, X: Any, y: Any, *, limit: int | None = None, threshold: float | None = None
    ) -> "FileScores":
        """Return the F1, precision, recall and ranking scores that `wikicast eval` gives.

        This works for a saved model too. Documents without labels, and those that the model was trained on,
        are counted and left out. `limit` and `threshold` are as in `tag`.
        """
        from wikicast.tagging.evaluation.saved import score_documents

        check_columns(X, self._current_model.metadata.columns)
        documents = to_table(X, to_labels(y, self._column_labels).labels)
        return score_documents(
            self._current_model, documents.split(), to_top_k(limit, threshold, "Tagger.scores")
        )

    def evaluate(self, X: Any = None, y: Any = None, *, baseline: bool = True) -> "Results":
        """Evaluate a tagger after `fit`, as the workflow does.

        Parameters
        ----------
        X, y : optional
            Test documents and their labels, as in `fit`. Any that were trained on are not scored. Without
            `y`, the scores come from held-out training documents.
        baseline : bool, default True
            Whether to train and score a tuned linear SVM too.

        Returns
        -------
        Results
            Its `metrics` is the content of metrics.json, such as `metrics.mean_f1`.
        """
        from wikicast.tagging.evaluation.pipeline import evaluate_tagger

        model, (prepared, trained, seed) = self._current_model, self._checked_fit_record()
        check_columns(X, model.metadata.columns)
        labels = None if y is None else to_labels(y, self._column_labels).labels
        test = None if X is None and y is None else to_table(X, labels)
        return evaluate_tagger(
            model, prepared, trained.splits, trained.heldout, trained.pool, test, baseline=baseline, seed=seed
        )

    def labels_to_check(self) -> pd.DataFrame:
        """List the training labels that look missing or wrong, surest first, from out-of-fold scores.

        Returns
        -------
        DataFrame
            The rows of missing_labels.csv and doubtful_labels.csv: the `document`'s position in `X`, the
            `problem` ("missing" or "doubtful"), the `label` and its `score`.
        """
        review, ids = self.evaluate(baseline=False).review, self._checked_fit_record().prepared.train.ids
        rows = [
            (int(ids[finding.row]), problem, finding.label, finding.score)
            for problem, findings in (("missing", review.missing), ("doubtful", review.doubtful))
            for finding in findings
        ]
        return pd.DataFrame(rows, columns=["document", "problem", "label", "score"])

    def _checked_fit_record(self) -> FitRecord:
        if self._fit_record is None:
            raise WikicastError(
                "Tagger: a saved model does not hold its training documents, and one that started from a "
                "vocabulary has too few for this; call fit(X, y) with at least 10, or use scores(X, y)"
            )
        if (
            self._current_model.label_filter.available
            != self._fit_record.trained.model.label_filter.available
        ):
            raise WikicastError(
                "Tagger: the vocabulary or the exclusions changed after fit, so the held-out scores no "
                "longer hold; call fit again, or use scores(X, y)"
            )
        return self._fit_record
