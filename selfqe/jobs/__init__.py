"""Jobs: Hydra's entry points, job folders, resuming, ranks, GPU claims and signals."""
