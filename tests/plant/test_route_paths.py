from pathlib import Path

import pytest

from casebase.errors import InputError
from cbr.plant.register import Machine, Register
from cbr.plant.route_paths import fields_in_path, is_envelope

POINTS = {"drive end": {}, "non drive end": {}, "MDE": {}, "1": {}}
REGISTER = Register(
    {name: Machine(name, points=POINTS) for name in ("P-101", "P-102A", "P-103 A")}
    | {"P-10": Machine("P-10")}
)
FOLDER = Path("route 2025-01-01")


def read(path, folder=FOLDER, machine=""):
    fields = fields_in_path(folder / path, folder, REGISTER, machine)
    return "|".join(fields.get(name, "") for name in ("machine", "point", "direction"))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("p101_non-drive-end.wav", "P-101|non drive end|"),
        ("P-101/Drive End 20250407.wav", "P-101|drive end|"),
        ("P-10_2025-04-07.wav", "P-10||"),
        ("P-10_take2.wav", "P-10||"),
        ("P-101_MDE_H.wav", "P-101|MDE|horizontal"),
        ("P-101-MDE-v.wav", "P-101|MDE|vertical"),
        ("P-101 MDE A.wav", "P-101|MDE|axial"),
        ("P-101_MDEH_20250407_1030.wav", "P-101|MDE|horizontal"),
        ("P-101/1V.wav", "P-101|1|vertical"),
        ("P-101/MDE/horizontal.wav", "P-101|MDE|horizontal"),
        ("MDE/P-101_H.wav", "P-101|MDE|horizontal"),
        ("P-101_MDE_H_env.csv", "P-101|MDE|horizontal"),
        ("P-101_A.wav", "P-101||axial"),
        ("P-101_A_MDE.wav", "P-101|MDE|axial"),
        ("Area A/P-101_MDE.wav", "P-101|MDE|"),
        ("P-102A_MDE.wav", "P-102A|MDE|"),
        ("P-103 A.wav", "P-103 A||"),
        ("P-103_A_MDE_V.wav", "P-103 A|MDE|vertical"),
        # Points and machines that are not registered.
        ("P-10_PNDE_H_2.wav", "P-10|PNDE|horizontal"),
        ("P-10_NDE.wav", "P-10|NDE|"),
        ("P-10/input shaft_V spectrum.csv", "P-10|input shaft|vertical"),
        ("P-200_MDE_H.wav", "P-200|MDE|horizontal"),
        ("P-200/2025-04-07/MDE_H.wav", "P-200|MDE|horizontal"),
        ("area 3/P-200/B1_V.wav", "P-200|B1|vertical"),
        ("P-200-MDEA.wav", "P-200|MDE|axial"),
        ("P-200_2H.wav", "P-200|2|horizontal"),
        ("P-200A_MDE.wav", "P-200A|MDE|"),
        ("P-200 A_MDE.wav", "P-200 A|MDE|"),
        ("P-200 A_MDE_A.wav", "P-200 A|MDE|axial"),
        ("P-101 B_MDE.wav", "P-101 B|MDE|"),
        ("P-101 A_MDE_H.wav", "P-101 A|MDE|horizontal"),
        ("Feed pump/Motor_DE_H.wav", "Feed pump|Motor DE|horizontal"),
        ("Feed pump_NDE_V.wav", "Feed pump|NDE|vertical"),
        # Nothing is plain.
        ("P-1011 20259999.wav", "||"),
        ("P-200 A.wav", "||"),
        ("week 12/P-200_H.wav", "||"),
        ("MDE_H.wav", "||"),
        ("take 1.wav", "||"),
    ],
)
def test_a_path_names_its_machine_point_and_direction(path, expected):
    assert read(path) == expected


def test_the_machine_may_be_given_or_name_the_folder():
    assert read("MDE_H.wav", Path("P-200")) == "P-200|MDE|horizontal"
    assert read("MDE_H.wav", Path("p101")) == "P-101|MDE|horizontal"
    assert read("MDE_H.wav", machine="Blower") == "Blower|MDE|horizontal"
    assert read("MDE.wav", Path("Area A"), "P-101") == "P-101|MDE|"


def test_the_innermost_date_holds():
    days = [fields_in_path(FOLDER / n, FOLDER, REGISTER)["date"] for n in ("a.wav", "20250407.wav")]
    assert days == ["2025-01-01", "2025-04-07"]


def test_envelope_spectra_are_known_by_name():
    names = "P-1_DE_env.csv", "envelope/P-1.csv", "P-1 gE.csv", "GE-1_DE.csv", "convent.csv"
    assert [is_envelope(FOLDER / name, FOLDER) for name in names] == [True] * 3 + [False] * 2


def test_a_path_with_two_machines_is_refused():
    with pytest.raises(InputError, match="P-101 and P-10"):
        read("P-10/P-101.wav")
