"""Alembic migrations. Add one with `alembic revision --autogenerate --rev-id NNNN -m "…"`."""
