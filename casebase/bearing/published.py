"""Bearings whose geometry or orders have been published, each with its source.

V. Bauler collected the figures and their sources in bearing-datasets 0.3.0 (MIT licence).
"""

# Part, maker, source; then elements in a row, their diameter, pitch diameter (mm), contact angle.
GEOMETRIES = (
    ("6203", "FAG", "Paderborn bearing fact sheets", (8, 6.75, 28.55, 0)),
    ("6203", "IBU", "Paderborn bearing fact sheets", (8, 6.75, 29.05, 0)),
    ("6203", "MTK", "Paderborn bearing fact sheets", (8, 6.75, 29.05, 0)),
    ("6203", None, "University of Ottawa UORED data paper", (8, 6.77, 28.5, 0)),
    ("6204", None, "UOS data paper", (8, 7.94, 34.57, 0)),
    ("6205", "SKF", "MCC5-THU motor data paper", (9, 7.94, 39.04, 0)),
    ("6205", "NSK", "Jung et al. 2023", (9, 7.9, 38.5, 0)),
    ("6206", "SKF", "studies that bearing-datasets does not name", (9, 9.525, 46, 0)),
    ("61806", None, "Paderborn run-to-failure document", (19, 3.18, 35.5, 0)),
    ("1205 ETN9", "SKF", "Arpa et al. 2024", (12, 7.12, 38.09, 10.2)),
    ("QJ212", "FAG", "Ismail et al. 2023, angle inferred", (15, 15.87, 85.15, 35)),
    ("N204", None, "UOS data paper", (11, 7.5, 34, 0)),
    ("NJ204", None, "UOS data paper", (11, 7.5, 34, 0)),
    ("NU205", None, "Hou et al., roller size inferred", (13, 7.5075, 38.5, 0)),
    ("NU2205-E", "FAG", "Lenze data set report", (13, 7.5, 39, 0)),
    ("30204", None, "UOS data paper", (15, 6.2, 35.8, 12.6)),
    ("ER-10K", "MB", "PHM 2009 apparatus page", (8, 7.9375, 33.503, 0)),
    ("ER-16K", "MB", "Huang and Baddour 2018", (9, 7.94, 38.52, 0)),
    ("UER204", "LDK", "XJTU-SY parameter table", (8, 7.92, 34.55, 0)),
    ("ZA-2115", "Rexnord", "Qiu et al. 2006", (16, 8.4074, 71.501, 15.17)),
)
# Part, maker, source; then bpfo, bpfi, bsf and ftf, as far as they were published.
ORDERS = (
    ("6201", "NTN", "data sheet quoted by the VBL-VA001 authors", (2.62, 4.38)),
    ("6203", "SKF", "CWRU bearing information page", (3.053, 4.9469, 1.9937, 0.3817)),
    ("NU206-E", "FAG", "Schnur et al. 2025", (5.24, 7.76, 2.49, 0.4)),
    ("22205-E1", "FAG", "Sensors 2020, 20, 3493", (6.1852, 8.8148, 2.7015, 0.4123)),
    ("ER-12K", "MB", "maker's multipliers, Tecnalia data set", (3.048, 4.95, 1.992, 0.381)),
)
