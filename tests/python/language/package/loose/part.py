"""A module of a package that has no __init__.py."""
