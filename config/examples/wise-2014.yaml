# Puurula and Read's entry to WISE 2014 at its full size. It takes an estimated 50 CPU-hours, so use a cluster:
#   snakemake --profile slurm --configfile config/examples/wise-2014.yaml
# With the values in the comments below, all 210 classifiers took 46 CPU-minutes on a corpus of the same size;
# see "Tagging" in docs/benchmarks.md.
# The contest's files are not distributed with wikicast. The submission is results/tags/wise/submission.csv.
corpora:
  wise:
    train: data/wise2014-train.libsvm
    predict: data/wise2014-test.libsvm
    first_id: 64858  # the test articles are numbered on from the 64,857 training ones
    time_ordered: true

tagging:
  method: puurula-read
  classifiers: 210
  search_iterations: 40  # or 4
  search_batch: 20  # or 4
  search_documents: null  # or 10000
  member_documents: null
  label_groups: null
  topic_tokens: null
  topic_sweeps: 1000  # or 100
  refit: false  # as published, members learn from the base part alone; true adds about 0.01 of mean F1
  selection_restarts: 16
  selection_steps: 300
  size_penalty: 0.00005
