"""Result files, as written or as a spreadsheet saved them, into one typed table."""
