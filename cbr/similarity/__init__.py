"""Local similarities: how alike two cases are by one kind of evidence."""
