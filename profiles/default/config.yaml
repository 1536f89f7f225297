# Snakemake reads this on every run. The first two let the run after a crash do without special options.
rerun-incomplete: true
nolock: true  # a killed run would leave Snakemake's lock behind; the workflow holds one that ends with it
keep-going: true  # a community or corpus that fails stops no other
scheduler: greedy  # the default starts a solver for every few jobs, and these jobs are short
scheduler-subsample: 100  # or each round of scheduling reads every waiting job's inputs
logger: wikicast  # progress and results; --logger-wikicast-jobs shows every job instead
