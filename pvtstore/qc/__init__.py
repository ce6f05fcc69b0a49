"""Quality control: checks that turn lab data into flags, and decide which of it may inform predictions."""
