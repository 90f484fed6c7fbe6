pipeline: count_and_mail
description: Counts a Hive table, multiplies by 15, and emails the figure.
schedule: "@daily"
depends_on_past: true
tags: [example]
alerts:
  email: [data@example.com]
defaults:
  retries: 1
  retry_delay: 5m
steps:
  copy:
    kind: transfer
    source: {connection: mysql_default, table: shop.customers}
    target: {connection: hiveserver2_default, table: raw.customers}
  count:
    kind: sql
    after: [copy]
    connection: hiveserver2_default
    sql: SELECT COUNT(*) AS customers FROM raw.customers
  multiply:
    kind: value
    after: [count]
    expression: steps.count.value * 15
  report:
    kind: email
    after: [multiply]
    to: [data@example.com]
    subject: "{{ steps.multiply.value }} for {{ ds }}"
    html: <p>The figure for {{ ds }} is <b>{{ steps.multiply.value }}</b>.</p>
    attach: [count]
