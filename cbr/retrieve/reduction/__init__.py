"""Instance reduction on plain arrays: which cases a nearest-neighbour search can do without."""
