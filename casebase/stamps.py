"""The columns of an export that say which case, and which version of it, a row was written from.

They travel as bookkeeping, under names that no user's column has, and are never stored.
"""

NUMBER, VERSION = "export:number", "export:version"
STAMPS = {"case_number": NUMBER, "case_version": VERSION}  # by title
