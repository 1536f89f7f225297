from wikicast.corpus.documents import Documents
from wikicast.io.files import read_json
from wikicast.report.tagging.documents import review_section, tags_section
from wikicast.report.tagging.page import Results, write_report
from wikicast.runtime.jobs import logged
from wikicast.tagging.evaluate.heldout import read_heldout
from wikicast.tagging.evaluate.review import review_labels, write_findings
from wikicast.tagging.outputs import read_tags

with logged(snakemake.log[0]):
    given, made = snakemake.input, snakemake.output
    results = Results(*map(read_json, [given.corpus, given.metrics, given.members, given.names]))
    train = Documents.load(given.train, ["id", "labels"])
    review = review_labels(train.labels, read_heldout(given.heldout))
    write_findings(made.missing, review.missing, "has", train.ids, results.names)
    write_findings(made.doubtful, review.doubtful, "expected", train.ids, results.names)
    write_report(
        made.page,
        snakemake.wildcards.corpus,
        results,
        tags=tags_section(results, read_tags(given.tags), given.predict),
        review=review_section(results, review, given.train),
    )
