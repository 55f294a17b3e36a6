"""Tables as people save them, and the case table."""

from casebase.tables.cases import CaseTable, Column
from casebase.tables.files import read_table, write_csv
from casebase.tables.table import Table, TableOptions

__all__ = ["CaseTable", "Column", "Table", "TableOptions", "read_table", "write_csv"]
