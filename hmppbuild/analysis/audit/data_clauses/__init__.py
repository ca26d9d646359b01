"""What data clauses copy, held against what their code does. In doubt a clause is right."""
