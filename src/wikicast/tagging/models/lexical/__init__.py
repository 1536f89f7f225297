"""The lexical model, which finds the labels' names in a text, and the relations among labels.

Like Annif's MLLM, it can give a label that no training document had.
"""
