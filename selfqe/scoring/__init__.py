"""From segments to assessments: scorers, blends, thresholds and the model folder."""
