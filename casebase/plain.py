"""Observations and findings as JSON data, as a base and an exported table hold them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from casebase.model import CODES, Attachment, Finding, Observation, RecordingFile, Repair
from casebase.names import RECORDING_DETAILS

Plain = dict[str, Any]
_PLACE = ("point", "direction", "rpm", "orders", "bearing")


def plain_observation(observation: Observation) -> Plain:
    """Its content is under `data`, or under `file` and, for a waveform, `recording`."""
    plain: Plain = {"kind": observation.kind}
    plain |= {name: value for name in _PLACE if (value := getattr(observation, name))}
    content = observation.content
    if isinstance(content, RecordingFile):
        plain["recording"] = filled({name: getattr(content, name) for name in RECORDING_DETAILS})
    if file := observation.attachment:
        plain["file"] = {"name": file.name, "digest": file.digest}
        plain |= filled({"sheet": file.sheet})
    else:
        plain["data"] = content
    return plain


def observation_from(plain: Plain, attach: Callable[[Plain], Attachment]) -> Observation:
    """`attach` turns what stands under `file` into the file."""
    content = attach(plain["file"]) if "file" in plain else plain["data"]
    if "sheet" in plain:
        content = replace(content, sheet=str(plain["sheet"]))
    if (details := plain.get("recording")) is not None:
        names = tuple(details.get("channel_names", ()))
        content = RecordingFile(content, **details | {"channel_names": names})
    elif plain["kind"] == CODES and isinstance(content, list):
        content = tuple(content)
    return Observation(plain["kind"], content, **{k: plain[k] for k in _PLACE if k in plain})


def plain_finding(finding: Finding) -> Plain:
    return {
        "diagnosis": finding.diagnosis,
        "severity": finding.severity,
        "component": finding.component,
        "finding_point": finding.point,
        "repairs": [[each.action, each.outcome] for each in finding.repairs] or None,
    }


def finding_from(plain: Plain) -> Finding:
    get = plain.get
    repairs = tuple(Repair(action, outcome) for action, outcome in get("repairs") or ())
    return Finding(
        plain["diagnosis"], get("severity"), get("component"), get("finding_point"), repairs
    )


def filled(plain: Plain) -> Plain:
    return {name: value for name, value in plain.items() if value}
