"""The work behind `pvtstore.Archive`: each module reads or writes the store, and calls the model."""
