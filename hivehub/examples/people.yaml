pipeline: people
description: Every 10 minutes, appends the new rows to a bucketed, transactional ORC table.
schedule: every 10m
steps:
  people3:
    kind: transfer
    source: {connection: mysql_default, table: shop.people3}
    target:
      connection: hiveserver2_default
      table: raw.people3
      format: orc
      transactional: true
      clustered_by: [id]
      buckets: 3
    cast: {name: varchar(255)}
    mode: append
    watermark: id
