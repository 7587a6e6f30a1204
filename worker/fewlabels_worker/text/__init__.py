"""Search by text and zero-shot suggestions, from embeddings kept beside those that the head uses."""
