"""One more way to fill the journal: a provider's batches, at half the price."""
