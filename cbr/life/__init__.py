"""How long a machine can run: from the most similar past lives, or else from its own trend."""
