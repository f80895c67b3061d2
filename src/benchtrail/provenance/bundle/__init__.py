"""One ZIP file that proves a leaderboard: its statement, its signature, and opening it safely."""
