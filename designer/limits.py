"""Stated limits on input, all well above real use."""

from dataclasses import dataclass

from designer.errors import InputError


@dataclass(frozen=True)
class Limit:
    """The most of something that is accepted."""

    most: int
    what: str
    remedy: str

    def check(self, found: int, source: object) -> None:
        """Refuse ``found`` when it is past the limit, naming ``source``."""
        if found > self.most:
            raise InputError(f"{source}: {found:,} {self.what} is past the limit of {self.most:,}. {self.remedy}")


FILE_BYTES = Limit(200_000_000, "bytes", "Split the file, or leave out what is not needed.")
UNPACKED_BYTES = Limit(400_000_000, "bytes once unpacked", "Export only the table that is needed.")
CELLS = Limit(30_000_000, "cells", "Split the table, or delete stray cells far from the data.")
STRAINS = Limit(500, "strains", "Check that the names are strains joined by '+', or use a smaller pool.")
FUNCTIONS = Limit(200, "function columns", "Leave out columns, or name them as metadata.")
WELLS = Limit(200_000, "wells", "Average the replicates first, or split the table.")
TAXA = Limit(100_000, "taxa", "Leave out the rarest taxa first.")
NAME_LENGTH = Limit(100, "characters in a name", "Shorten it.")
