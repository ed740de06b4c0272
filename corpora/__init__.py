"""Internal. Where text comes from, and the job that holds the threads, memory and disk to read it."""
