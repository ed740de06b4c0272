"""Internal. The three methods: settings and counts in, the arrays of a model out."""
