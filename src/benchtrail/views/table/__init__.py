"""A paper's table: `layout` arranges a grid's numbers, and each other module writes a format."""
