"""The leaderboard as a table or a figure for a paper."""
