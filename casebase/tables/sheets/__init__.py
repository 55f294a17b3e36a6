"""From what a sheet stores to what it shows: formats, formulas, merged and hidden cells."""
