"""The timeline becomes samples, and the samples one training matrix."""
