"""A dataset's files: Parquet tables, the manifest and the card."""
