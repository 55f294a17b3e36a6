"""A Takagi–Sugeno classifier: rules picked by a genetic algorithm, then tuned by LM."""
