pipeline: shop
description: Copies the sample shop into Hive.
steps:
  customers:
    kind: transfer
    source: {connection: mysql_default, table: shop.customers}
    target: {connection: hiveserver2_default, table: raw.customers}
  products:
    kind: transfer
    source: {connection: mysql_default, table: shop.products}
    target: {connection: hiveserver2_default, table: raw.products}
  orders:
    kind: transfer
    source: {connection: mysql_default, table: shop.orders}
    target: {connection: hiveserver2_default, table: raw.orders}
---
pipeline: page_views
description: Copies a million rows.
steps:
  page_views:
    kind: transfer
    source: {connection: mysql_default, table: shop.page_views}
    target: {connection: hiveserver2_default, table: raw.page_views}
