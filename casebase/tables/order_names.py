"""What maintenance systems call their columns: Maximo, SAP PM, Fiix, MaintainX, UpKeep, and
plain words. Costs, hours and technicians are in `casebase.after_repair`."""

import re
from functools import cache

from casebase.cells.text import words_of

_NUMBERED = "{0}, {0} #, {0} no, {0} nr, {0} num, {0} number, {0} id, {0} code"


def _numbered(*things: str) -> str:
    return ", ".join(map(_NUMBERED.format, things))


ORDER_NUMBERS = (
    _numbered("wo", "work order", "order", "maintenance order") + ", aufnr, auftrag",
    _numbered("notification", "ticket", "job", "request", "work request") + ", qmnum, meldung",
)
ANY_NUMBER = "code, str code, number, no, #, ref, reference"
FUNCTIONAL_LOCATION = (
    "functional location, functional loc, funct location, func loc, floc, tplnr, techn platz"
)
CLOSING_NOTES = (
    "completion notes, completion note, str completion notes, completion comments, closing notes, "
    "closing comments, closing comment, closing remarks, close out notes, closure notes, "
    "resolution notes, technician notes, tech notes, technician comments"
)
FAILURE_CODE = "failure code"
PROBLEM_CODE = "problem code, prob code"
FAULT_CODE = "fault code, fault codes"

# For each field, groups of names from the best to the last resort.
NAMES = {
    "id": (*ORDER_NUMBERS, ANY_NUMBER),
    "diagnosis": (
        "cause code text, cause description, cause desc, cause code description, root cause "
        "description, fr1code description",
        "cause, root cause, failure cause, cause of failure, fault cause, str root cause, "
        "failure reason, fault found, problem found, rca cause, ursache",
        "cause code, root cause code, failure cause code, fr1code, cause text, reason",
        "failure mode, failure type, fault type, finding, findings",
        "damage code text, prob code text, damage text, damage description",
        "damage, damage code",
        "failure, fault, defect",
        FAILURE_CODE,
        PROBLEM_CODE,
        FAULT_CODE,
    ),
    "text": (
        "description, desc, short text, long text, short description, long description, title, "
        "summary, subject, details, problem, problem description, problem reported, reported "
        "problem, problem summary, problem details, symptom, symptoms, complaint, issue, issue "
        "description, summary of issue, fault description, failure description, fault reported, "
        "reported fault, work requested, request description, work order title, work order "
        "description, work order summary, wo title, wo description, order description, job "
        "description, notification description, notification text, description longdescription, "
        "ldtext, ktext, qmtxt, str description, str problem, observation, operator comments, "
        "kurztext, langtext, beschreibung",
        "failure, fault, defect",
        PROBLEM_CODE,
    ),
    "repair": (
        "action taken, actions taken, corrective action, repair action, work done, work "
        "performed, work carried out, work completed, activity text, activity code text, act code "
        "text, remedy description, fr2code description, repair description",
        "action, actions, remedy, solution, str solution, resolution, fix, repairs, activity, "
        "rca action, maßnahme",
        "remedy code, fr2code, action code, activity code, repair code, resolution code",
        CLOSING_NOTES,
    ),
    "machine": (
        _numbered("asset", "equipment", "equip", "machine") + ", assets, asset tag, equnr",
        "asset name, equipment name, machine name, str assets, equipment tag, tag, tag no, "
        "unit no, unit id, unit #, vehicle, plant item",
        FUNCTIONAL_LOCATION,
    ),
    "machine_type": (
        "asset type, asset types, equipment type, asset category, asset class, equipment class, "
        "equipment category, machine class, object type, failure class",
    ),
    "date": (
        "malfunct start, malfunction start, malfunction start date, failure date, fail date, "
        "date of failure, breakdown date, ausvn, störungsbeginn",
        "reported, report date, reported date, date reported, reported on, reported at, notif "
        "date, notification date, qmdat, raised, date raised, request date, requested on, date "
        "requested, opened, date opened, open date",
        "created, created on, created at, created date, date created, creation date, "
        "dtm date created, entered on, wo date, work order date, order date, date time, timestamp",
        "act start, actual start, start date, started, basic start date, bas start date, "
        "eckstarttermin",
        "closed, closed on, closed at, closed date, close date, date closed, completed, completed "
        "on, completed at, completed date, date completed, completion date, completn date, "
        "dtm date completed, act finish, actual finish, finish date",
    ),
    "codes": (f"{FAULT_CODE}, error code, error codes, alarm code, alarm codes, dtc, dtcs",),
    "component": ("failed part, failed component, obj part code text", "object part"),
    "outcome": ("result, fixed, resolved",),
    "notes": (f"note, comment, comments, remark, remarks, work log, {CLOSING_NOTES}",),
}

# Words in the names of an order's other details, and in those of readings from the machine.
PAPERWORK = (
    "priority, wopriority, type, worktype, category, categories, site, siteid, orgid, plant, "
    "location, area, department, dept, crew, team, teams, craft, trade, shift, by, requester, "
    "requestor, supervisor, planner, vendor, contractor, due, date, estimated, est, planned, "
    "scheduled, account, status, id, no, number, description, notes, comments, code"
)
READINGS = (
    "temp, temperature, pressure, vibration, vib, velocity, current, amps, voltage, volts, flow, "
    "speed, torque, load, humidity, noise, rms, db, bar, psi, kpa, hz, kw"
)
CATCH_ALL = re.compile(
    r"(?:cause ?)?(?:(?:others?|oth|unknown|unk|unkn|misc|miscellaneous|general|various|none|n ?a"
    r"|nil|tb[acd]|pending|default|blank|undefined|undetermined|unspecified|unclassified"
    r"|not (?:applicable|known|listed|set|specified|determined|recorded|assigned)|no code"
    r"|to be determined|see (?:notes?|comments?|remarks?|description|text))"
    r"(?: causes?| reasons?| failure| fault)? ?)*"
)


def letters(title: str) -> str:
    """A name without its case, spacing, punctuation or unit."""
    return "".join(words_of(title))


@cache
def keys(group: str) -> frozenset[str]:
    return frozenset(map(letters, group.split(", ")))


def _ranks() -> dict[str, dict[str, int]]:
    ranks: dict[str, dict[str, int]] = {}
    for field, groups in NAMES.items():
        for rank, group in enumerate(groups):
            for key in keys(group):
                ranks.setdefault(key, {}).setdefault(field, rank)
    return ranks


RANKS = _ranks()  # by a name's letters: each field that it may be, and the number of its group


def best_named(titles: list[str], field: str) -> list[str]:
    """Those that come first among the names that are this field and no other."""
    fields = {title: RANKS.get(letters(title), {}) for title in titles}
    ranks = {title: found[field] for title, found in fields.items() if list(found) == [field]}
    return [title for title in ranks if ranks[title] == min(ranks.values())]
