# Parts of one Wikipedia, from Wikimedia's mediawiki_history. Communities that name one wiki share its download.
# For files that you have already, give a glob instead: downloads/*.kowiki.*.tsv.bz2
communities:
  korean:
    history: wikimedia:kowiki  # a file for each year, each read as its own job
    # contact: YOUR E-MAIL ADDRESS  # Wikimedia asks every client for one
  korean-articles:
    history: wikimedia:kowiki
    namespaces: [0, 1]  # articles and their talk pages
