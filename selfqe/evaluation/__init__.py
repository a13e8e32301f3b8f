"""Tuning on dev, measuring on test, and the baselines to compare with."""
