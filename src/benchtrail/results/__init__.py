"""The one model of results, which every view draws.

A `Leaderboard` opens from a snapshot, and has a `Board` for each benchmark. A board ranks entries:
cells, or means of cells. A cell's `Trail` gives its receipts and its rows, one for each reply.
`Scores` turns rows into numbers, and each derivation adds further metrics of the same rows.
"""
