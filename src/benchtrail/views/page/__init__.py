"""results/report/: a static page that opens from disk. site/ holds its styles and scripts."""
