"""What feeds and reads each Hive table, and how its loads went."""
