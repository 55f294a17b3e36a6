"""Exports of maintenance systems, and tables that only look a little like them."""

import pytest

from casebase.errors import InputError
from casebase.fields import case_from
from casebase.model import Attachment
from casebase.tables import CaseTable, TableOptions

MAXIMO = """WONUM,DESCRIPTION,ASSETNUM,LOCATION,STATUS,WOPRIORITY,FAILURECODE,PROBLEMCODE,\
REPORTDATE,ACTFINISH,ACTLABHRS,ACTLABCOST,ACTMATCOST,LEAD
1001,pump drips,P-1,BR300,CLOSE,2,PUMPS,LEAK,3/4/25 8:15 AM,3/14/25 9:00 AM,1:30,60.00,40.50,AL
1002,pump hums,P-1,BR300,COMP,1,PUMPS,BEARING,3/5/25 1:15 PM,3/6/25 9:00 AM,2:00,80.00,,BO
"""
SAP = """Notification;Order;Description;Equipment;Description;Functional Loc.;Damage;\
Cause code text;Activity;Malfunct. start;Breakdown dur.;Unit;Total act.costs;Currency;System status
1;4001;Seal drips;10023;Feed pump;A-01;Leak;Worn seal;New seal;03.04.2025;90;MIN;1.801,08;EUR;NOCO
2;4002;Runs hot;;Feed pump;A-02;Heat;Other;Greased;00.00.0000;2,5;H;45,00-;EUR;OSNO
"""
FIIX = """Code,Summary of Issue,Assets,Maintenance Type,Priority,Status,Date Created,Problem,\
Root Cause,Solution,Completion Notes,Actual Hours,Completed By User
77,pump drips,P-1,Corrective,High,Closed,2025-03-04,at shaft,Worn seal,New seal,seal was cut,2,Al
"""
MAINTAINX = """ID,Title,Description,Status,Priority,Work Type,Asset,Categories,Created on,\
Completed on,Completed by,Total Time,Total Cost,Completion Notes
9,Leak,pump drips,DONE,High,Reactive,P-1,Damage,2025-03-04,2025-03-05,Al,1h 30m,$60,new seal
"""
UPKEEP = """Work Order #,Work Order Title,Work Order Description,Asset Name,Asset Category,Status,\
Date Created,Assigned To,Completed By,Time Spent (min),Additional Cost,Labor Cost,Root Cause
042,Leak,pump drips,P-1,Pump,Complete,2025-03-04,Bo,Al,90,$10,"$1,200",Worn seal
"""
PLAIN = "WO #,Asset,Problem,Cause,Action,Closed,Cost\n"
ORDERS = "1,P-1,drips,seal,New seal,2025-03-04,$60\n2,P-2,hums,bearing,Grease,2025-03-05,$5\n"


def table(text, known=None, **arguments):
    file = Attachment.from_bytes("t.csv", text.encode())
    return CaseTable(file, lambda _: file, known or {}, **arguments)


def cases(text, known=None, **arguments):
    return [case for _, case in table(text, known, **arguments).cases()]


def brief(case):
    evidence = case.evidence
    assert not evidence.measurements
    return case.key, evidence.machine, evidence.text, case.diagnosis, case.repair, evidence.date


def spent(case):
    names = ("cost", "currency", "labour_hours", "downtime_hours", "technician")
    return tuple(map(case.meta.get, names))


@pytest.mark.parametrize(
    ("text", "read", "figures"),
    [
        (
            MAXIMO,
            ("1001", "P-1", "pump drips", "LEAK", None, "2025-03-04T08:15:00"),
            ("100.5", None, "1.5", None, "AL"),
        ),
        (
            SAP,
            ("4001", "10023", "Seal drips", "Worn seal", "New seal", "2025-04-03"),
            ("1801.08", "EUR", None, "1.5", None),
        ),
        (
            FIIX,
            ("77", "P-1", "pump drips; at shaft", "Worn seal", "New seal", "2025-03-04"),
            (None, None, "2", None, "Al"),
        ),
        (
            MAINTAINX,
            ("9", "P-1", "Leak; pump drips", "", "new seal", "2025-03-04"),
            ("60", "$", "1.5", None, "Al"),
        ),
        (
            UPKEEP,
            ("042", "P-1", "Leak; pump drips", "Worn seal", None, "2025-03-04"),
            ("1210", "$", "1.5", None, "Al"),
        ),
        (
            PLAIN + ORDERS,
            ("1", "P-1", "drips", "seal", "New seal", "2025-03-04"),
            ("60", "$", None, None, None),
        ),
    ],
    ids=["Maximo", "SAP", "Fiix", "MaintainX", "UpKeep", "plain"],
)
@pytest.mark.parametrize("spelt", [str, str.upper, lambda title: title.lower().replace(" ", "_")])
def test_each_systems_columns(text, read, figures, spelt):
    header, _, rows = text.partition("\n")
    first = cases(f"{spelt(header)}\n{rows}")[0]
    assert (brief(first), spent(first)) == (read, figures)


def test_saps_gaps():
    case = cases(SAP)[1]
    assert brief(case) == ("4002", "A-02", "Runs hot", "", "Greased", None)
    assert (case.meta["Cause code text"], case.meta["Description (2)"]) == ("Other", "Feed pump")
    assert spent(case)[:4] == ("-45", "EUR", None, "2.5")


def test_maximos_failure_code_is_the_assets_class_or_the_fault():
    assert cases(MAXIMO)[0].evidence.machine_type == "PUMPS"
    faults = MAXIMO.replace("PUMPS,LEAK", "SEAL,LEAK").replace("PUMPS", "BRG")
    assert [case.diagnosis for case in cases(faults)] == ["SEAL", "BRG"]


def test_two_causes_are_a_question():
    text = "WO,Problem,Cause,Root Cause\n1,drips,seal,dirt\n"
    with pytest.raises(InputError, match="'Cause', 'Root Cause' could each be the diagnosis"):
        table(text)
    assert cases(text, mapping={"root cause": "diagnosis"})[0].diagnosis == "dirt"


def test_mapped_columns_join_the_text():
    text = "diagnosis,a,b\nwear,hums,at night\n"
    assert cases(text, mapping={"a": "text", "b": "text"})[0].evidence.text == "hums; at night"
    assert cases(FIIX, ignore=["Problem"])[0].evidence.text == "pump drips"


def test_readings_in_an_export_stay_evidence():
    [case] = cases("WO,Problem,Cause,Oil temp (°C),Line,Hours\n1,hums,wear,80,3,2\n")
    assert case.evidence.measurements == {"Oil temp (°C)": 80}
    assert case.meta == {"Line": "3", "labour_hours": "2"}


@pytest.mark.parametrize("label", ["diagnosis", "fault"])
def test_a_scientific_table_keeps_its_measurements(label):
    text = f"{label},type,status,hours,order,description,s1\nother,L,closed,1200,2.5,hums,3\n"
    [case] = cases(text.replace(",description", ",x"), mapping={label: "diagnosis"})
    assert case.diagnosis == "other"
    assert set(case.evidence.measurements) == {"type", "status", "hours", "order", "x", "s1"}


def test_the_lines_of_one_order_share_a_source():
    read = table(PLAIN + ORDERS.replace("2,P-2", "1,P-2"))
    assert [(case.key, case.source) for _, case in read.cases()] == [("1", "1"), ("1 (2)", "1")]
    assert any("several rows" in hint for hint in read.hints)


@pytest.mark.parametrize("cause", ["", "N/A", "OTHER", "99 - Unknown", "Misc.", "Other/Unknown"])
def test_an_order_without_a_cause_keeps_its_repair(cause):
    read = table(PLAIN + ORDERS.replace(",seal,", f",{cause},"))
    assert [(c.diagnosis, c.repair) for _, c in read.cases()] == [
        ("", "New seal"),
        ("bearing", "Grease"),
    ]
    assert read.unlabelled == 1


def test_a_hand_made_table_may_leave_a_diagnosis_empty():
    read = table("text,diagnosis,repair\nhums,,Grease\ndrips,other wear,\n")
    assert [case.diagnosis for _, case in read.cases()] == ["", "other wear"]
    assert "1 has no diagnosis (row 2)" in read.hints[0]


def test_only_a_column_that_the_user_calls_the_repair_stands_in():
    text = "WO,Asset,Problem,Action\n1,P-1,drips,New seal\n"
    assert cases(text)[0].diagnosis == ""
    assert cases(text, mapping={"Action": "repair"})[0].diagnosis == "New seal"


@pytest.mark.parametrize(
    ("name", "typed", "kept"),
    [
        ("Cost", "$1,801.08", {"cost": "1801.08", "currency": "$"}),
        ("Total Cost", "1.801,08 €", {"cost": "1801.08", "currency": "€"}),
        ("cost", "(45.00)", {"cost": "-45"}),
        ("cost", "-$45", {"cost": "-45", "currency": "$"}),
        ("cost", "USD 1 200", {"cost": "1200", "currency": "USD"}),
        ("cost", "1.200 €", {"cost": "1200", "currency": "€"}),
        ("Cost (EUR)", "1,200", {"cost": "1200", "currency": "EUR"}),
        ("cost", "warranty", {"cost_note": "warranty"}),
        ("cost", "$ -", {}),
        ("Labor Hrs", "1:30", {"labour_hours": "1.5"}),
        ("labour_hours", "2.5 h", {"labour_hours": "2.5"}),
        ("Downtime", "90 min", {"downtime_hours": "1.5"}),
        ("Downtime (min)", "45", {"downtime_hours": "0.75"}),
        ("Downtime", "1 day, 2:00:00", {"downtime_hours": "26"}),
        ("Technician", "Al", {"technician": "Al"}),
        ("Parts used", "seal", {"Parts used": "seal"}),
        ("Status", "Completed", {"Status": "Completed"}),
    ],
)
def test_what_is_known_after_the_repair_in_a_table_and_by_hand(name, typed, kept):
    [case] = cases(f'diagnosis,text,{name}\nwear,hums,"{typed}"\n')
    assert case == case_from({"diagnosis": "wear", "text": "hums", name: typed}, None, {})
    assert (case.meta, case.evidence.measurements) == (kept, {})


@pytest.mark.parametrize(
    "footer",
    [
        'Total,,,,,,"$1,065.00"',
        ",,,,,Grand total:,65",
        "Total: 2 work orders",
        "Page 1 of 1",
        "Printed on 2025-03-09 by AL,,,,,,Page 1 of 1",
        "Acme Pumps Ltd,,,,,,Page 1/1",
        "2 records found,,,,,,",
        "Filters: status is closed",
        "*** End of report ***",
        ",,,,,,$65.00",
        "TOTAL,,,,,,65\n\nPage 1 of 1",
    ],
)
def test_a_footer_is_skipped_and_named(footer):
    read = table(f"{PLAIN}{ORDERS}{footer}\n")
    assert [case for _, case in read.cases()] == cases(PLAIN + ORDERS)
    assert "Row 4 holds" in read.hints[0]


def test_a_row_of_units_cannot_change_what_a_field_means():
    assert cases("diagnosis,rpm,heat\n,rpm,°C\nwear,1480,80\n")[0].evidence.rpm == 1480
    with pytest.raises(InputError, match="its unit is 'Hz'"):
        table("diagnosis,rpm,heat\n,Hz,°C\nwear,25,80\n")


def test_a_row_of_dashes_under_the_header_is_no_order():
    assert cases(f"{PLAIN},,,,,,-\n{ORDERS}") == cases(PLAIN + ORDERS)


def test_pages_with_titles_and_a_row_of_units():
    header, title = "WO,Problem,Cause,Cost,Downtime\n", "Closed orders, March\n"
    page = f'"{title[:-1]}"\n{header}'
    read = table(f"{page},,,EUR,(min)\n1,drips,seal,60,90\nPage 1 of 2\n{page}2,hums,wear,5,30\n")
    assert [spent(case)[:4] for _, case in read.cases()] == [
        ("60", "EUR", None, "1.5"),
        ("5", "EUR", None, "0.5"),
    ]
    assert [hint.split()[1] for hint in read.hints[:5]] == ["2", "5", "6", "7", "3"]


@pytest.mark.parametrize(
    "last",
    [
        "Total loss of power,,,,,",
        "Total,P-1,fuse,,,",
        "Printed on label is smeared,P-1,,,,",
        "HMI stuck on page 1 of 2,,,,,",
        "Run by hand only,,,,,",
    ],
)
def test_an_order_is_no_footer(last):
    assert len(table(f"Problem,Asset,Cause,Action,Closed,Cost\nhums,P-1,wear,,,\n{last}\n")) == 2


def test_dates_are_never_guessed():
    text = PLAIN + ORDERS.replace("2025-03-0", "03/0").replace(",$", "/2025,$")
    with pytest.raises(InputError, match=r"row 2, column 'Closed'.*--date-order"):
        table(text)
    assert cases(text, options=TableOptions(date_order="dmy"))[0].evidence.date == "2025-04-03"
    with pytest.raises(InputError, match=r"row 3, column 'Closed': 'soon' is not a date"):
        table(PLAIN + ORDERS.replace("2025-03-05", "soon"))
