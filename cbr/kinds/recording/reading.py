"""A query's waveforms and spectra, from their files to their features."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import mode

from casebase.errors import InputError
from casebase.features import FeatureValues, Sensors
from casebase.model import ENVELOPE_SPECTRUM, RECORDING, Evidence, Observation, Recording, Spectrum
from casebase.read import read_recording, read_spectrum
from cbr.features.channels import arranged, is_inspection, place_names, sensors_of
from cbr.features.doubts import Doubt, Rule
from cbr.features.extract import Query
from cbr.features.place import Place, by_place
from cbr.features.recording import analyse
from cbr.features.recording.analysis import Analysis
from cbr.features.recording.from_spectrum import analyse_envelope, analyse_spectrum
from cbr.features.recording.inspection import Part, joined_analysis
from cbr.features.recording.shaft import Shaft

Signal = Recording | Spectrum


def with_signals(query: Query, positions: Sequence[int]) -> Query:
    """`positions` are those of its `channel_names`."""
    evidence = query.evidence
    if is_inspection(evidence):
        return _with_inspection(query, positions)
    [seen] = evidence.signals
    signal = _read(seen)
    first, *others = _analysed(seen, arranged(signal, list(positions)), evidence)
    sensors, bare = sensors_of(signal), Query(Evidence(), places=query.places)
    return replace(
        _with(query, first, sensors, signal.warnings),
        recording=signal if isinstance(signal, Recording) else None,
        other_stretches=tuple(_with(bare, each, sensors, ()) for each in others),
    )


def _with_inspection(query: Query, positions: Sequence[int]) -> Query:
    evidence, names = query.evidence, place_names(query.evidence)
    position = dict(zip(names, positions or range(len(names)), strict=True))
    read, unread = [], []
    for name, observations in names.items():
        for seen in observations:
            try:
                signal = _read(seen)
                read.append((name, signal, _part(seen, signal, evidence, position[name])))
            except InputError as error:
                unread.append(str(error))
    if not read:
        raise InputError(" ".join(unread))
    warnings = [text for _, signal, _ in read for text in signal.warnings]
    quantity = mode([signal.quantity for _, signal, _ in read if signal.quantity] or [None])
    parts = [part for _, signal, part in read if signal.quantity in (None, quantity)]
    others = [part for _, _, part in read if part not in parts]
    warnings += [
        f"The {part.place.quantity} at {part.place.name or 'this point'} is not compared beside"
        f" {quantity}. Ask about it on its own."
        for part in others
    ]
    found = joined_analysis(parts)
    lost = [Doubt(Rule.PART_UNUSABLE, f"A file was left out. {text}") for text in unread]
    found = replace(
        found,
        other_doubts=found.other_doubts + lost,
        places=found.places + [place for part in others for place in part.found.places],
    )
    used = tuple(dict.fromkeys(name for name, _, part in read if part in parts))
    units = [
        sensors_of(s).unit
        for _, s, part in read
        if part in parts and part.kind != ENVELOPE_SPECTRUM
    ]
    return replace(
        _with(
            query,
            found,
            Sensors(quantity, len(used), used, next(filter(None, units), None)),
            warnings,
        ),
        unread=tuple(unread),
        channels={part.position + 1: part.place.name for part in parts if part.place.name},
    )


def _part(seen: Observation, signal: Signal, evidence: Evidence, position: int) -> Part:
    own = evidence.at(seen)

    def analysed(shaft: Shaft | None) -> Analysis:
        return _analysed(seen, signal, evidence, shaft)[0]

    place = Place(own.point, seen.direction, signal.quantity)
    return Part(seen.kind, place, position, own.rpm, analysed(None), analysed)


def _read(seen: Observation) -> Signal:
    return (read_recording if seen.kind == RECORDING else read_spectrum)(seen.content)


def _analysed(
    seen: Observation, signal: Signal, evidence: Evidence, shaft: Shaft | None = None
) -> list[Analysis]:
    try:
        if isinstance(signal, Recording):
            return analyse(signal, evidence.at(seen), shaft)
        of_its_kind = analyse_envelope if seen.kind == ENVELOPE_SPECTRUM else analyse_spectrum
        return [of_its_kind(signal, evidence.at(seen), shaft)]
    except InputError as error:
        raise InputError(f"{seen.content.attachment.name}: {error}") from None


def _with(query: Query, found: Analysis, sensors: Sensors, warnings: Sequence[str]) -> Query:
    return replace(
        query,
        features={**query.features, RECORDING: FeatureValues(found.features, sensors)},
        warnings=(*query.warnings, *dict.fromkeys(warnings)),
        doubts=tuple(found.doubts),
        speed=found.speed,
        stretch=found.stretch,
        places=by_place([*found.places, *query.places]),
        lines=tuple(found.lines),
    )
