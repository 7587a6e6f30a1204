"""Text models: a tokenizer and a torch module each. See docs/reference/text-encoders.md."""
