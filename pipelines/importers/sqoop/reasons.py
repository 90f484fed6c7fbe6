"""Why an option of Sqoop's has no counterpart."""

import re

from pipelines.importers.sqoop.options import Options

_REASONS = {
    r".* \(again\)": "Sqoop reads only the first.",
    "split-by|boundary-query|split-limit|autoreset-to-one-mapper|D .*allow_text_splitter": (
        "Readers share one snapshot, and split a table on its primary key."
    ),
    "num-mappers|direct|direct-split-size|fetch-size|batch|inline-lob-limit|relaxed-isolation": (
        "It tunes Sqoop's own reading and writing."
    ),
    "(input-)?null-(non-)?string": "NULL stays NULL, and no text stands for it.",
    "hive-drop-import-delims|hive-delims-replacement": (
        "Line breaks and \\001 in strings arrive unchanged. An existing text table that cannot hold them fails the Run."
    ),
    "(input-)?((fields|lines)-terminated|(optionally-)?enclosed|escaped)-by|mysql-delimiters": (
        "Rows are read and written as the Hive table is defined."
    ),
    "compress|compression-codec": "Parquet and ORC files are always compressed, and text files are not.",
    "as-(avrodata|sequence|binary)file": "A new table is Parquet. An existing one keeps its format.",
    "target-dir|warehouse-dir|delete-target-dir|append|temporary-rootdir": (
        "HiveHub keeps its own files in the storage of the Hive Connection."
    ),
    "validate|validator|validation-.*": "Every Run counts its rows and checks them.",
    "(clear-)?staging-table": "An export is always one transaction.",
    "driver|connection-manager|connection-param-file": "HiveHub brings its own drivers, set up in the Connection.",
    "outdir|bindir|(package|class)-name|jar-file|delete-compile-dir|skip-dist-cache|libjars|files|archives|conf|fs|jt"
    "|(hadoop|hadoop-mapred|hive|hcatalog)-home|verbose|throw-on-error|D .*": "It sets up Sqoop's own code or job.",
    "meta-.*": "HiveHub keeps the Watermark itself.",
    "hs2-.*": "The Hive Connection holds the address and the login.",
    "hive-.*|external-table-dir|create-hive-table": "Sqoop ignores it here too.",
    "merge-key": "Sqoop merges only with --incremental lastmodified, and without --append.",
    "check-column|last-value": "Sqoop ignores it without --incremental.",
    "where|columns": "Sqoop ignores it with --query.",
    "update-mode": "Sqoop ignores it without --update-key.",
}


def left_over(options: Options) -> dict[str, str]:
    return {
        ("-" if name.startswith("D ") else "--") + name: next(
            (why for pattern, why in _REASONS.items() if re.fullmatch(pattern, name)), "HiveHub has nothing like it."
        )
        for name in options.values
    }
