"""Features, similarities, indexes and voting rules from which methods are put together."""
