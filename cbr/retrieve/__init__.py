"""Finding the cases that resemble a query."""
