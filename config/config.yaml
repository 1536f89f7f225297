# Every setting and its default. Put your own in a file, and pass it with --configfile.
# With no community and no corpus, the run is a demo on simulated data.

seed: 0  # decides every random choice
cutoff: null  # the cutoff of every community that sets none
pathvars: {}  # other folders for results, logs and resources

communities:
#  mywiki:
#    history: ...  # wikimedia:NAME, a path, glob, URL, api.php or git repository, or a list
#    cutoff: null  # forecast from here; null is where activity ends
#    blocks: []  # a table of user, start, end (empty if for ever), or a logging dump
#    refresh: null  # any new value, such as today's date, fetches what is new from a server
#    columns: {}  # a table's own column names, as in {user: Who, timestamp: When}; null ignores one
#    date_order: null  # dmy, mdy or ymd, for a table whose dates (01/02/2024) could be read two ways
#    encoding: null  # of text files, such as cp1250; null guesses, and names any guess but Unicode
#    co_authors: false  # count a commit for each person in its Co-authored-by lines too
#    bots: []  # more accounts to leave out: a list, or a file of names
#    humans: []  # accounts to keep that look like bots or placeholders
#    temporary_names: []  # the wiki's own pattern of temporary accounts, as in Guest-*, or a list of them
#    start: null  # leave out the edits before this date
#    outages: []  # a date within each real closure, whose silence would be taken for missing data
#    imports: []  # days on which accounts were imported in bulk; their edits are left out
#    campaigns: []  # days with a real crowd of editors, which would be taken for an import
#    overlap: null  # same or separate: are equal rows of two files one edit? null is same, but asks of dates
#    namespaces: []  # count only these namespaces, by number; empty is all
#    pages: []  # count only these pages: a list, or a file of titles
#    simulated: false  # mark every result as coming from simulated data
#    mirror: "https://dumps.wikimedia.org"  # where wikimedia:NAME is fetched from
#    contact: null  # your e-mail address or user page; Wikimedia asks for it, and an API needs it
#    requests_per_minute: 180  # to a wiki's API, one at a time
#    login: null  # for a private wiki: a bot password's name, as in Me@wikicast
#    password_env: "WIKICAST_PASSWORD"  # the environment variable with its password
#    each: false  # make a community of each match of `history`, named after it
#    forecast: {}  # any forecast setting below, for this one alone

forecast:
  method: blend  # or herring, the published method
  horizon_days: 153  # how many days ahead to count edits
  editors: null  # forecast only these: a list of names, or a file of them; everyone is learnt from
  offsets: 32  # learn from this many past dates, 30 days apart
  offsets_per_job: 8  # 1 gives every offset its own job; never changes a result
  shards: null  # jobs to split the editors over; null is by size; never changes a result
  max_samples: 3000000  # a larger training set is subsampled at random
  quitter_share: null  # bias correction: the share of quitters to train on, or auto to match `editors`
  trees: 200  # random trees; herring at full size has 3000
  trees_per_job: 200  # 1 gives every tree its own job; never changes a result
  boosters: 0  # blend: LightGBM models
  smooth_models: 4  # blend: softplus regressions
  prior: shipped  # blend: a pretrained model; a file from `wikicast prior`, or none
  weights: solved  # or equal: skip the solve
  shrinkage: 1  # blend: how strongly solved weights are shrunk to the defaults
  backtests: 3  # rerun the method at this many earlier cutoffs
  active_edits: 5  # an editor with this many edits in a month is an active editor
  by: []  # break the measures down by organisation, area, source or any column of a table
  organisations: null  # names for e-mail domains, as in {ibm.com: IBM}, or a table of domain, organisation
  cohorts: {}  # people to follow from a date, as in {mentees: {date: 2023-03-01, people: names.txt}}
  events: {}  # dates to mark on the charts, as in {2023-06-01: New review policy}
  terms: null  # the report's nouns: wiki, git, or forum for posts and members; null is by source
  pseudonyms: false  # replace names in report.html and forecast.csv, and pool small groups
  submission: false  # also write submission.csv, in the 2011 contest's format

corpora:
#  news:
#    format: null  # the file's format, if its ending does not show it; default: detected from its content
#    encoding: null  # of text files, such as cp1250; null guesses, and names any guess but Unicode
#    id_column: null  # default: id; without one, documents are numbered
#    text_columns: []  # the columns of the text, joined in this order; default: title, abstract, text
#    label_columns: []  # columns that list labels; default: labels
#    flag_columns: []  # columns that are a label each, and hold 1 or 0
#    label_separator: null  # what separates the labels in a cell, or none; default: detected
#    namespaces: [0]  # the namespaces to read from a wiki's dump
#    arff_labels: null  # Mulan's XML list of labels; default: the one beside the ARFF file
#    marc_text: ["245abnp", "520ab", "505at"]  # MARC fields of the text, with their subfields
#    marc_subjects: ["600", "610", "611", "630", "647", "648", "650", "651"]  # MARC fields that hold the labels
#    marc_source: null  # only subjects with this $2, such as gnd or lcsh; new ones get it too
#    exact_labels: false  # keep labels apart that differ only in letter case
#    keep_unlabelled: false  # an empty list of labels means none apply, not unknown
#    repeated_rows: null  # for rows with the same id and text but other labels: merge, or last; default: detected
#    time_ordered: false  # the documents are listed oldest first
#    test_share: 0  # without predict: hold out this share of train, to tag and score
#    language: null  # the language of the labels' names, such as de; default: English
#    exclude: []  # labels that are never given: a list, or a file with one a line
#    exclude_type: []  # types of concept that are never given, such as ex:Place
#    exclude_collection: []  # collections or concept schemes whose concepts are never given
#    mirror: "https://dumps.wikimedia.org"  # where wikimedia:NAME is fetched from
#    contact: null  # your e-mail address or user page; Wikimedia asks for it, and an API needs it
#    train: []  # labelled documents or a dump: a file, glob, folder, wikimedia:NAME or a list
#    refresh: null  # any new value, such as today's date, fetches a newer export
#    predict: null  # a file or folder to tag, scored too if labelled; default: train's unlabelled documents
#    vocabulary: null  # SKOS or a table; only its live concepts are given; enough without train
#    label_names: null  # in place of a vocabulary: a table of each label and its name
#    feedback: null  # the decisions that `wikicast serve --feedback` collected
#    first_id: 1  # the number of the first document in predict, if it has no ids
#    shards: null  # how many jobs share the counting and the tagging; no result changes; default: by size
#    baseline: true  # score a tuned SVM too, or with many labels a label tree
#    simulated: false  # mark every result as coming from simulated data
#    tagging: {}  # any tagging setting below, for this one alone

tagging:
  method: stack  # or puurula-read, the published method
  aim: mean  # stack: the F1 to maximise; mean, micro or macro
  max_labels: null  # the most tags that a document gets; 1 gives each one class
  fast: false  # stack: two members and three folds, unless set below
  explain: false  # add each tag's driving words, and similar training documents
  embeddings: null  # stack: a sentence model's folder, or its name on Hugging Face to download
  embedding_tokens: 48  # how much of each text that model reads
  classifiers: null  # the size of the pool; default: 10 for stack, 24 for puurula-read
  folds: null  # stack: for out-of-fold scores; default: 5
  refit: true  # puurula-read: train searched members again on every document
  search_iterations: 3  # puurula-read: rounds of each parameter search
  search_batch: 3  # puurula-read: points tried in each round
  search_documents: 4000  # puurula-read: the most documents that a search trains on; null for all
  member_documents: 15000  # the most documents that a costly member trains on; null for all
  member_entries: 60000000  # the most term counts, in a 300th as many documents, for one member; null for all
  label_groups: 12  # the most links in a chain, or groups in RAkEL; null for any number
  topic_tokens: 400000  # the most words that a topic model is sampled on; null for all
  topic_sweeps: 40  # Gibbs sweeps for each topic model
  selection_restarts: 4  # tabu searches for the members; 0 keeps them all
  selection_steps: 30  # the most steps in each tabu search
  size_penalty: 0.0003  # what a member must add to be kept
  top_share: 0.5  # puurula-read: give the labels above this share of the top score
