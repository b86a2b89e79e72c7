"""A `Table` in each format. Escaping happens here and nowhere else."""
