"""The audit site: one Datasette for each operator's archive, behind a gate that lets each in to its own."""
