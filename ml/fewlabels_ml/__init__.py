"""The learning side of fewlabels: arrays in, arrays out."""

from fewlabels_ml.information import bald, batchbald

__all__ = ["bald", "batchbald"]
