"""Reports: one HTML file each, holding its own text, tables, plots and sounds."""
