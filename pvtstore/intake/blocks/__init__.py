"""Stage 2: the cells of a sheet as tables, facts and titles, in a block for each sample."""
