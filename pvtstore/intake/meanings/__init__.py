"""Stage 3: what each table and fact means, by its label and the words around it."""
