# A table with a row for each edit: CSV, TSV, JSON Lines, Parquet or xlsx, as a path or a URL.
#   wikicast init edits.xlsx
communities:
  mywiki:
    history: edits.xlsx
    columns:  # only for names that are not recognised
      user: Changed by
      timestamp: Changed on
      page: Document
    date_order: dmy  # only if no date shows which is the day
    blocks: blocks.csv  # user, start, end
    bots: [Nightly import]
