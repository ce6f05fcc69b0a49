"""Lab files to typed records.

`files` reads cells, `layout` finds the tables and stated facts among them, `rows` gives the cells their
values in canonical units, and `assembly` gathers those into fluids. `reader.read_files` does it all.
"""
