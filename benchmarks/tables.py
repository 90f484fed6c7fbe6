"""The tables that the benchmark copies, made once in the sandbox's MySQL."""

import subprocess
import sys
import tempfile
from pathlib import Path

from hivehub.sandbox import mysql
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.sample_data import numbers

DATABASE = "bench"

LINEITEM = """CREATE TABLE lineitem (
    l_orderkey BIGINT NOT NULL, l_partkey BIGINT NOT NULL, l_suppkey BIGINT NOT NULL, l_linenumber INT NOT NULL,
    l_quantity DECIMAL(15,2) NOT NULL, l_extendedprice DECIMAL(15,2) NOT NULL, l_discount DECIMAL(15,2) NOT NULL,
    l_tax DECIMAL(15,2) NOT NULL, l_returnflag CHAR(1) NOT NULL, l_linestatus CHAR(1) NOT NULL,
    l_shipdate DATE NOT NULL, l_commitdate DATE NOT NULL, l_receiptdate DATE NOT NULL,
    l_shipinstruct CHAR(25) NOT NULL, l_shipmode CHAR(10) NOT NULL, l_comment VARCHAR(44) NOT NULL,
    PRIMARY KEY (l_orderkey, l_linenumber))"""

MIXED = f"""
CREATE TABLE mixed (id BIGINT PRIMARY KEY, body TEXT, attributes JSON, note VARCHAR(100), score DOUBLE,
    weight DOUBLE, created DATETIME(6) NOT NULL, closed DATETIME, retries INT);
INSERT INTO mixed SELECT n,
    CONCAT_WS(' ', SHA2(n, 256), REPEAT(CONCAT('Größe ', MD5(n % 1000), ' of the order, '), CRC32(n) % 24)),
    IF(n % 5 = 0, NULL, JSON_OBJECT('user', n % 9973, 'tags', JSON_ARRAY(MD5(n % 50), 'web'), 'ok', n % 2 = 0)),
    IF(n % 3 = 0, MD5(n), NULL), RAND(1) * 1000, IF(n % 2 = 0, NULL, RAND(2)),
    '2024-01-01' + INTERVAL n * 31000123 MICROSECOND, IF(n % 4 = 0, '2024-06-01' + INTERVAL n SECOND, NULL),
    IF(n % 7 = 0, n % 5, NULL)
FROM {numbers(1_000_000)};"""

_WIDE_KINDS = [
    ("INT", "CRC32(n + {i}) % 1000000"),
    ("VARCHAR(32)", "LEFT(MD5(n + {i}), 4 + n % 12)"),
    ("DECIMAL(12,2)", "CRC32(n * {i}) % 10000000 / 100"),
    ("DATETIME", "'2020-01-01' + INTERVAL CRC32(n - {i}) % 100000000 SECOND"),
    ("DOUBLE", "IF((n + {i}) % 4 = 0, NULL, RAND({i}))"),
]
_WIDE_COLUMNS = [(f"c{i}", *_WIDE_KINDS[i % len(_WIDE_KINDS)], i) for i in range(1, 200)]
WIDE = f"""
CREATE TABLE wide (id INT PRIMARY KEY, {", ".join(f"{name} {kind}" for name, kind, _, _ in _WIDE_COLUMNS)});
INSERT INTO wide SELECT n, {", ".join(value.format(i=i) for _, _, value, i in _WIDE_COLUMNS)}
FROM {numbers(300_000)};"""

PARTS_OF_LINEITEM = """
CREATE TABLE lineitem_tenth LIKE lineitem; INSERT INTO lineitem_tenth SELECT * FROM lineitem LIMIT 600000;
CREATE TABLE small LIKE lineitem; INSERT INTO small SELECT * FROM lineitem LIMIT 1000;
ANALYZE TABLE lineitem, lineitem_tenth, small, mixed, wide;"""


def load(layout: Layout) -> None:
    if mysql.is_loaded(layout, DATABASE):
        return
    with tempfile.TemporaryDirectory() as folder:
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "-s", "1", "--tables", "lineitem", "--output-dir", folder], check=True)
        lineitem = (
            f"{LINEITEM}; LOAD DATA LOCAL INFILE '{folder}/lineitem.tbl' INTO TABLE lineitem "
            r"FIELDS TERMINATED BY '|' LINES TERMINATED BY '|\n';"
        )
        mysql.load_once(layout, DATABASE, lineitem + MIXED + WIDE + PARTS_OF_LINEITEM)
