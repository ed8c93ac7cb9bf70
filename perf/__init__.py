"""The benchmark suite; docs/benchmarks.md describes it, and bench.py is its command."""
