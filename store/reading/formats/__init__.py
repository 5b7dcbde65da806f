"""A file's bytes as a table of cells: text, workbooks, Parquet and DataFrames."""
