# Simple English Wikipedia by its name: a forecast from its history, and categories for its articles.
# Each file is downloaded once, into resources/. The run says how much that is before it starts.
#   wikicast run --cores 2 --configfile config/examples/simplewiki.yaml
communities:
  simplewiki:
    history: wikimedia:simplewiki
    # contact: YOUR E-MAIL ADDRESS  # Wikimedia asks every client for one
    # refresh: 2027-02-10  # any new value moves on to the newest snapshot
    # mirror: https://dumps.wikimedia.org  # or a mirror with the same folders
corpora:
  simplewiki:
    train: wikimedia:simplewiki
    fast: true
    # contact: YOUR E-MAIL ADDRESS
