"""The workflow's steps. Each has `run`, which writes the job's files.

Most also have `compute`, which gives the same content without writing or asking anything, so
that an audit can repeat it.
"""
