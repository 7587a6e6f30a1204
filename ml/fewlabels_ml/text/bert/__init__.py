"""BERT and its kin on a CPU, without transformers: quick to load, and in 8 bits."""
