"""The public functions. Each checks its arguments and calls the stages below."""
