"""From a ground network to its likeliest histories and its posteriors."""
