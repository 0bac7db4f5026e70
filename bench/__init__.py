"""Times cqlferry beside its peers on real Cassandra, and alone against servers that do nothing."""
