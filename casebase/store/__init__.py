"""The case base file: one SQLite database, with a module per group of tables."""
