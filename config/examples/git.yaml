# A git repository: commits are edits, and authors are editors. It is cloned once, into resources/.
# The folder of a clone that you have already works too.
communities:
  tldr:
    history: https://github.com/tldr-pages/tldr.git
    # refresh: 2027-02-10  # any new value fetches the new commits
  tldr-german:
    history: https://github.com/tldr-pages/tldr.git
    pages: [pages.de/]  # only the commits that touch this folder
    # refresh: 2027-02-10
