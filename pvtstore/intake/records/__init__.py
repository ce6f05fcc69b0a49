"""Stage 4: values in canonical units, gathered into the records of each fluid."""
