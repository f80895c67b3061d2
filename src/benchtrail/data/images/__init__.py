"""Images by reference: what they are, how they are converted, and how they meet limits."""
