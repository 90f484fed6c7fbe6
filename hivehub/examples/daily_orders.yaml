pipeline: daily_orders
description: Copies the orders, checks them, then sums them up through Beeline.
schedule: "0 2 * * *"
timezone: Europe/Berlin
catchup: false
tags: [example]
steps:
  copy:
    kind: transfer
    source: {connection: mysql_default, table: shop.orders}
    target: {connection: hiveserver2_default, table: raw.orders}
  check:
    kind: check
    after: [copy]
    connection: hiveserver2_default
    table: raw.orders
    min_rows: 1
    not_null: [customer_id]
  summarise:
    kind: sql
    after: [check]
    connection: hive_cli_default
    database: raw
    sql_file: daily_orders.hql
