"""Makes the archive and the conda package from the release build."""
