"""What the Snakefile and the commands around it use."""
