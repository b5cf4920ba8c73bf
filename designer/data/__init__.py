"""Pools, communities, measurements and count series: typed, validated and free of I/O."""
