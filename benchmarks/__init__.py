"""Speed and accuracy measurements, each beside a peer. See docs/benchmarks.md."""
