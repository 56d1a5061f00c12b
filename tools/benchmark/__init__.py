"""cvtrain beside its peers; see tools/bench."""
