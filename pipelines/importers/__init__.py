"""Moving in from Airflow, Sqoop and Hive's own files, for the browser, the command line and the API alike."""
