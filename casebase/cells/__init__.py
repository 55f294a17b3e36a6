"""From the text that people type to values: words, numbers and dates."""
