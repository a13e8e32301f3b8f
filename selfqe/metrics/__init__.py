"""Metrics and significance."""

LOWER_IS_BETTER = ("loss", "mae", "rmse")  # for all other figures, higher is better
