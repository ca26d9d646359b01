"""A function's layout, as the text that it points at."""


def text_at(text, span):
    if span is None or span.macro:
        return span and "<macro>"
    lines = text.split("\n")[span.line - 1 : span.end_line]
    lines[-1] = lines[-1][: span.end_column - 1]
    return " ".join("\n".join(lines)[span.column - 1 :].split())


def described(text, function):
    """Each statement's text, and after a bar all that is out of the ordinary."""
    flags = "labelled", "shares_first_line", "shares_last_line", "ends_outer_loop"
    found = []
    for each in function.layout.statements:
        notes = [
            x.value for x in (each.form, each.standing) if x.name not in ("SIMPLE", "IN_BLOCK")
        ]
        notes += [flag for flag in flags if getattr(each, flag)]
        notes += [repr(text_at(text, part)) for part in each.parts]
        found.append(" | ".join([text_at(text, each.span), *notes]))
    return found
