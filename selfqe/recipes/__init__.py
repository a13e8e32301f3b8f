"""Several jobs in a row."""
