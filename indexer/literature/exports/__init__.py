"""Reading the files that literature databases export."""
