"""The companion: train, tune and rank diagnosis models on a case base."""
