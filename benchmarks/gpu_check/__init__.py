"""Everything that only a GPU can show, in one run: `make gpu-check`."""
