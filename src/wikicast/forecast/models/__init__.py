"""The base models of the ensemble. `registry.py` lists them, and says how to add one."""
