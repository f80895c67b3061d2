"""What Git and DVC keep of other versions: other branches, other times and other people."""
