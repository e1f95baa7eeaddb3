"""The tools that skep is measured against, each at its best settings."""
