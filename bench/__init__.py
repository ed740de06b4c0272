"""Every published figure has a command here. Run them from the root, as `python -m bench.NAME`."""
