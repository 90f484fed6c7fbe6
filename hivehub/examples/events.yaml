pipeline: load_events
description: Loads a day's file into a partition.
tags: [example]
steps:
  deliver:
    kind: sql
    connection: hiveserver2_default
    # With its cache on, Hive 4.0 writes these rows into the cache and not into the folder.
    settings: {hive.query.results.cache.enabled: "false"}
    # Stands for the system that would deliver the file.
    sql: |
      INSERT OVERWRITE DIRECTORY '{{ var.landing }}/{{ ds }}' ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
      SELECT STACK(3, 'visit', 12, 'visit', 30, 'order', 95)
  load:
    kind: sql
    after: [deliver]
    connection: hiveserver2_default
    sql: |
      CREATE DATABASE IF NOT EXISTS raw;
      CREATE EXTERNAL TABLE IF NOT EXISTS raw.events (kind STRING, seconds INT) PARTITIONED BY (ds STRING)
      ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
      LOAD DATA INPATH '{{ var.landing }}/{{ ds }}' OVERWRITE INTO TABLE raw.events PARTITION (ds='{{ ds }}')
---
pipeline: event_stats
description: Waits for the partition that load_events adds, then collects its statistics.
tags: [example]
steps:
  arrival:
    kind: wait_for_partition
    connection: metastore_default
    partitions: ["raw.events/ds={{ ds }}"]
    interval: 2s
    timeout: 1h
  stats:
    kind: table_stats
    after: [arrival]
    connection: hiveserver2_default
    table: raw.events
    partition: {ds: "{{ ds }}"}
    expressions: {orders: "COUNT(IF(kind = 'order', 1, NULL))"}
