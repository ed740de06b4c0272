"""Maps of words: a picture, and a web page."""
