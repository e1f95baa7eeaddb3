"""Compares what `skep sql` answers with what Spark answers."""
