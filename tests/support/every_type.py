"""Every MySQL type, with the values that are most likely to go wrong."""

import re
import struct
from datetime import datetime
from decimal import Decimal

AWKWARD_TEXT = ["a\nb", "a\rb", "a\x01b", "", "null", "\\N", "🍯 東京 é", "a\0b", " padded ", "${x} 100% 'q' \"d\" \\"]
NINES = "9" * 38
POINT = struct.pack("<BIdd", 1, 1, 1.5, -2.0)


def same(*values):
    return [(value, value) for value in values]


def float32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


# MySQL's type: Hive's type, then what is inserted beside what must be read back.
CASES = {
    "TINYINT": ("tinyint", same(-128, 127, 0)),
    "TINYINT(1)": ("tinyint", same(2, -1, 1)),
    "TINYINT UNSIGNED": ("smallint", same(0, 255)),
    "SMALLINT": ("smallint", same(-32768, 32767)),
    "SMALLINT UNSIGNED": ("int", same(65535)),
    "MEDIUMINT": ("int", same(-8388608, 8388607)),
    "MEDIUMINT UNSIGNED": ("int", same(16777215)),
    "INT": ("int", same(-(2**31), 2**31 - 1)),
    "INT UNSIGNED": ("bigint", same(2**32 - 1)),
    "INT(6) ZEROFILL": ("bigint", same(42)),
    "BIGINT": ("bigint", same(-(2**63), 2**63 - 1)),
    "BIGINT UNSIGNED": ("decimal(20,0)", same(2**64 - 1, 0)),
    "DECIMAL(5,2)": ("decimal(5,2)", same(*map(Decimal, ["-999.99", "999.99", "0.01", "-0.01", "0"]))),
    "DECIMAL(18,0)": ("decimal(18,0)", same(Decimal("9" * 18), Decimal("-" + "9" * 18))),
    "DECIMAL(19,4) UNSIGNED": ("decimal(19,4)", same(Decimal("999999999999999.9999"))),
    "DECIMAL(38,0)": ("decimal(38,0)", same(Decimal(NINES), Decimal(f"-{NINES}"))),
    "DECIMAL(30,30)": ("decimal(30,30)", same(Decimal("-0." + "9" * 30), Decimal("1e-30"))),
    "DECIMAL(65,30)": ("string", same("9" * 35 + "." + "9" * 30, "0." + "0" * 29 + "1")),
    "FLOAT": ("float", same(16777216.0, -3.4028234e38, 1.1754944e-38, 0.1, 1234567.0)),
    "DOUBLE": ("double", same(1.7976931348623157e308, 5e-324, 0.1 + 0.2, -1e-7)),
    "BIT(1)": ("boolean", [(1, True), (0, False)]),
    "BIT(9)": ("bigint", same(511, 0)),
    "BIT(63)": ("bigint", same(2**63 - 1)),
    "BIT(64)": ("decimal(20,0)", same(2**64 - 1)),
    "YEAR": ("smallint", same(1901, 2155, 0)),
    "DATE": ("date", same("0001-01-01", "1000-01-01", "1582-10-10", "1969-12-31", "2024-02-29", "9999-12-31")),
    "DATETIME(6)": (
        "timestamp",
        same(
            datetime(1, 1, 1),
            datetime(1000, 1, 1),
            datetime(1582, 10, 10, 12),
            datetime(1969, 12, 31, 23, 59, 59, 999999),
            datetime(2024, 3, 10, 2, 30),  # does not exist where Hive runs
            datetime(2024, 11, 3, 1, 30),  # happens twice there
            datetime(9999, 12, 31, 23, 59, 59, 999999),
        ),
    ),
    "TIMESTAMP(3) NULL": ("timestamp", same(datetime(1970, 1, 1, 8, 0, 1), datetime(2038, 1, 19, 11, 14, 7, 999000))),
    "TIME": ("string", same("-838:59:59", "838:59:59", "00:00:00")),
    "TIME(6)": ("string", same("-00:00:00.000001", "24:00:00.500000")),
    "CHAR(5)": ("string", same("a", "", "🍯🍯🍯🍯🍯")),
    "VARCHAR(40)": ("string", same(*AWKWARD_TEXT)),
    "VARCHAR(10) CHARSET latin1": ("string", same("café €")),
    "VARCHAR(10) COLLATE utf8mb4_bin": ("string", same("Ünï")),
    "MEDIUMTEXT": ("string", same("x" * 250, "x" * 251, "é" * 40_000)),
    "ENUM('a','b c')": ("string", same("b c")),
    "SET('a','b')": ("string", same("a,b", "")),
    "JSON": ("string", same('{"a": [1, "🍯", null]}', "null", "18446744073709551615")),
    "BINARY(3)": ("binary", [(b"a", b"a\0\0")]),
    "VARBINARY(300)": ("binary", same(bytes(range(256)), b"", b"\xfb")),
    "LONGBLOB": ("binary", same(b"\xff\xfe" * 40_000)),
    "GEOMETRY": ("binary", [(bytes(4) + POINT, POINT)]),
}
ROWS = max(len(values) for _, values in CASES.values()) + 1


def column_of(values, side):
    return [pair[side] for pair in values] + [None] * (ROWS - len(values))


def fill(mysql, table, cases=CASES):
    columns = ", ".join(f"c{index} {type}" for index, type in enumerate(cases))
    rows = zip(range(ROWS), *(column_of(values, 0) for _, values in cases.values()), strict=True)
    mysql.fill(table, f"id INT PRIMARY KEY, {columns}", rows)
    return table


def comparable(hive_type, column):
    return [value and float32(value) for value in column] if hive_type == "float" else list(column)


def differences(hive, table, cases=CASES):
    """By MySQL's type, what Hive has where it is not what it should be."""
    types, columns = list(hive.columns(table).values())[1:], list(zip(*hive.rows(table), strict=True))[1:]
    found = {name: (type, comparable(type, column)) for name, type, column in zip(cases, types, columns, strict=True)}
    wanted = {name: (type, comparable(type, column_of(values, 1))) for name, (type, values) in cases.items()}
    return {name: found[name] for name in cases if found[name] != wanted[name]}


def cases_for(profile, is_copied_by_hive=False):
    """Without the values that such a Hive would change, and that are therefore refused."""

    def survives(value):
        text = str(value) if re.match(r"\d{4}-\d\d-\d\d", str(value)) else "2000"
        if profile == "hive2" and (text < "1582-10-15" or text == "2024-03-10 02:30:00"):
            return False
        return not (is_copied_by_hive and text.startswith("1969-12-31 23:59:59"))

    return {name: (type, [pair for pair in values if survives(pair[0])]) for name, (type, values) in CASES.items()}
