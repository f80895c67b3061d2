"""From scores to figures: the summary, the leaderboard and the page. It only reads results."""
