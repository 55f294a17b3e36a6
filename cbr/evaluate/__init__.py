"""Cross-validation of retrieval methods and baselines."""
