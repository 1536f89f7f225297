"""The pool of members, and how one is trained."""
