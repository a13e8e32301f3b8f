"""Tables and plots of sweeps."""
