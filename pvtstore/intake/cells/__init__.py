"""Stage 1: the bytes of a file as sheets of cells."""
