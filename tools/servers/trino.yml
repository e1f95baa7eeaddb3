# Trino, a reader for ./dev test --long.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - trino-server=434
