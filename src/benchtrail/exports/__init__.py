"""What leaves a workspace for others: a bundle, and the formats of public leaderboards."""
