"""What `make benchmarks` measures with. It is part of the package because a study has targets too."""
