"""Feature views: each turns documents into a sparse matrix of counts."""
