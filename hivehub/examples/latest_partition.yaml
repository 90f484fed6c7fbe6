pipeline: latest_partition
description: Finds a table's latest partition, queries only that, and branches on the result.
tags: [example]
params:
  enough: 100
steps:
  snapshot:
    kind: transfer
    source: {connection: mysql_default, table: shop.products}
    target: {connection: hiveserver2_default, table: raw.products_by_day, partition: {ds: "{{ ds }}"}}
  latest:
    kind: value
    after: [snapshot]
    expression: max_partition('raw.products_by_day')
  count:
    kind: sql
    after: [latest]
    connection: hiveserver2_default
    sql: SELECT COUNT(*) FROM raw.products_by_day WHERE ds = '{{ steps.latest.value }}'
  enough:
    kind: value
    after: [count]
    when: steps.count.value >= params.enough
    expression: "'The catalogue is complete.'"
  too_few:
    kind: email
    after: [count]
    when: steps.count.value < params.enough
    to: [data@example.com]
    subject: Only {{ steps.count.value }} products on {{ steps.latest.value }}
