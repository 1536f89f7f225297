"""Sentence vectors from a pretrained model. Only `network.py` needs the extra `embeddings`."""
