"""Results and replies in other programs' formats."""
