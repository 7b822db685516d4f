"""GGUF, the format of llama.cpp. A model's tokenizer is in the head of its file, before the weights."""
