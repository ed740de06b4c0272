"""One module per format. A reader returns a file's records, or None if the file has another format."""
