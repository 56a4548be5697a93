collect_ignore = ["team"]
