"""Validation, indexing, formatting and storage, which know nothing of model selection."""
