"""What tests a number: controls, errata, and people's labels of a judge's replies."""
