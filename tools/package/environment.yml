# What `./dev package` needs besides the toolchain. It is fetched only for that command.
name: skep-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - micromamba=2.9.0
  - patchelf=0.19.2
  - rattler-build=0.63.0
