pipeline: table_census
description: Asks the Metastore's database for tables that match a pattern, and counts each one in Hive.
tags: [example]
params:
  database: raw
  pattern: {default: "%", description: As in LIKE.}
steps:
  tables:
    kind: sql
    connection: mysql_default
    database: metastore
    sql: |
      SELECT DBS.NAME AS db, TBL_NAME AS name
      FROM TBLS JOIN DBS USING (DB_ID)
      WHERE DBS.NAME = '{{ params.database }}' AND TBL_NAME LIKE '{{ params.pattern }}'
      ORDER BY TBL_NAME
  count:
    kind: sql
    after: [tables]
    for_each: steps.tables.rows
    parallel: 2
    connection: hiveserver2_default
    sql: SELECT COUNT(*) FROM `{{ item.db }}`.`{{ item.name }}`
  total:
    kind: value
    after: [count]
    expression: steps.count.values | sum
