"""Why something is left as it is."""


class Refusal(Exception):
    """`cause` is a clause, and `step` the sentence that tells the user what to do next."""

    def __init__(self, cause: str, step: str = "") -> None:
        super().__init__(f"{cause}. {step}".rstrip())
        self.cause = cause
