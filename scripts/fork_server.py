"""A run starts this once. It loads what most jobs need, and then forks for each of them."""

from benchtrail.workflow import fork_server

fork_server.outlive_stops()

from benchtrail.workflow import warm  # noqa: E402  # a Ctrl-C may come while this loads

warm.main()
