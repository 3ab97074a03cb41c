"""Words and names: splitting, plurals, search terms, numbers in words and near misses."""
