"""What every job runs on: logs, locks, fingerprints, settings and compiled kernels."""
