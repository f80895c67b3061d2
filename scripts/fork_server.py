"""A run starts this once. It loads what most jobs need, and then forks for each of them."""

from benchtrail.workflow import warm

warm.main()
