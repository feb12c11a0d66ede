"""What the scenarios, the benchmarks and the demo do to the lab's fleet."""
