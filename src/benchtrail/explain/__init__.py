"""Where a number came from, why it moved, and how two models differ."""
