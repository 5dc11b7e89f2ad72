"""What an evaluation leaves for people: the page, its figures, and tables in CSV and LaTeX."""
