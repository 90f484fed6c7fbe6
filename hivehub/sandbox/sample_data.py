"""The demo's made-up shop."""

from hivehub.sandbox import mysql
from hivehub.sandbox.layout import Layout


def numbers(count: int) -> str:
    """A derived table whose column `n` runs from 1 to `count`, at most a million."""
    thousand = "(WITH RECURSIVE c (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < 999) SELECT i FROM c)"
    return (
        f"(SELECT a.i * 1000 + b.i + 1 AS n FROM {thousand} a, {thousand} b "
        f"WHERE a.i * 1000 + b.i < {count} ORDER BY n LIMIT {count}) AS numbers"
    )


def _pick(salt: int, *choices: str) -> str:
    return f"ELT(1 + CRC32(n * {salt}) % {len(choices)}, {', '.join(map(repr, choices))})"


SHOP = f"""
CREATE TABLE customers (
    id INT UNSIGNED PRIMARY KEY, company VARCHAR(80) NOT NULL, email VARCHAR(120) COMMENT 'Where invoices go',
    region ENUM('EU', 'US', 'APAC') NOT NULL, city VARCHAR(60), is_active TINYINT(1) NOT NULL,
    signed_up DATE NOT NULL) COMMENT 'One row for each account';
INSERT INTO customers SELECT n,
    CONCAT({_pick(3, "Amber", "Birch", "Cedar", "Dune", "Ember", "Fjord")}, ' ',
           {_pick(5, "Café", "Bakery", "Studio", "Market", "Works")}, ' ', n),
    IF(n % 17 = 0, NULL, CONCAT('billing', n, '@example.com')), {_pick(7, "EU", "US", "APAC")},
    {_pick(11, "München", "São Paulo", "東京", "Lisboa", "Austin", "Kraków")}, n % 9 != 0,
    '2021-01-01' + INTERVAL n DAY - INTERVAL n DIV 3 DAY
FROM {numbers(2000)};

CREATE TABLE products (
    id INT PRIMARY KEY, name VARCHAR(80) NOT NULL, price DECIMAL(9,2) NOT NULL COMMENT 'In euros, before tax',
    weight_kg FLOAT, attributes JSON);
INSERT INTO products SELECT n,
    CONCAT({_pick(3, "Acacia", "Clover", "Heather", "Linden", "Wildflower")}, ' honey 🍯 no. ', n),
    (300 + CRC32(n) % 4000) / 100, IF(n % 10 = 0, NULL, (1 + n % 8) / 4),
    JSON_OBJECT('organic', n % 2 = 0, 'jar', {_pick(5, "glass", "clay")})
FROM {numbers(120)};

CREATE TABLE orders (
    id BIGINT PRIMARY KEY, customer_id INT UNSIGNED NOT NULL, region CHAR(4) NOT NULL,
    status ENUM('placed', 'paid', 'shipped', 'returned') NOT NULL, total DECIMAL(12,2) NOT NULL, note TEXT,
    placed_at DATETIME NOT NULL, updated_at TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP);
INSERT INTO orders SELECT n, 1 + CRC32(n) % 2000, {_pick(7, "EU", "US", "APAC")},
    {_pick(3, "placed", "paid", "shipped", "shipped", "returned")}, (500 + CRC32(n * 13) % 40000) / 100,
    IF(n % 11 = 0, 'Leave at the door.\\nRing twice.', NULL),
    '2025-01-01' + INTERVAL n * 1571 SECOND, '2025-01-02' + INTERVAL n * 1571 SECOND
FROM {numbers(20_000)};

CREATE TABLE order_items (
    order_id BIGINT, line SMALLINT, product_id INT NOT NULL, quantity SMALLINT UNSIGNED NOT NULL,
    price DECIMAL(9,2) NOT NULL, PRIMARY KEY (order_id, line));
INSERT INTO order_items SELECT (n + 1) DIV 2, 1 + (n + 1) % 2, 1 + CRC32(n) % 120, 1 + n % 4,
    (300 + CRC32(n * 3) % 4000) / 100
FROM {numbers(40_000)};

CREATE TABLE page_views (
    id BIGINT PRIMARY KEY, customer_id INT UNSIGNED, path VARCHAR(200) NOT NULL, device VARCHAR(10) NOT NULL,
    seconds_on_page DOUBLE, viewed_at DATETIME(3) NOT NULL) COMMENT 'A million rows';
INSERT INTO page_views SELECT n, IF(n % 4 = 0, NULL, 1 + CRC32(n) % 2000),
    CONCAT('/products/', 1 + CRC32(n * 3) % 120), {_pick(5, "phone", "laptop", "tablet")},
    CRC32(n * 7) % 30000 / 100, '2025-01-01' + INTERVAL n * 31415000 MICROSECOND
FROM {numbers(1_000_000)};

CREATE TABLE people3 (id DATETIME PRIMARY KEY, name VARCHAR(255), age INT);
INSERT INTO people3 SELECT '2025-01-01' + INTERVAL n HOUR, CONCAT('Person ', n), 18 + CRC32(n) % 60 FROM {numbers(30)};

ANALYZE TABLE customers, products, orders, order_items, page_views;
"""


def load(layout: Layout) -> None:
    mysql.load_once(layout, "shop", SHOP)
