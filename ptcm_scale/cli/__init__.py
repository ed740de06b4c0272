"""The `ptcm` command: parses arguments, calls the library, prints."""
