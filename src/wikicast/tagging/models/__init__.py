"""The base learners, and how one is trained as a member of the ensemble. `registry.py` lists them."""
