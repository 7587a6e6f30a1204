"""Arrays at rest, as safetensors files: embeddings, feature snapshots and model weights."""
