"""Sentence embeddings from a pretrained model. Only `transformer.py` imports the extra `embeddings`."""
