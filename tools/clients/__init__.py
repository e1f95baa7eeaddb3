"""Clients for remote storage that share no code with skep."""
