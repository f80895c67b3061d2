"""From scores to figures: the summary and the leaderboard. It only reads results."""
