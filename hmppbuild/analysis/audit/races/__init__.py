"""What a function's directives promise, held against what its loops do. No verdict rests on this.

Unlike the verdicts, it errs towards silence: the user has said that the loop is parallel, so what
the analysis merely cannot see is no finding.
"""
