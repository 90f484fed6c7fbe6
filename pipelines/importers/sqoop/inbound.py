"""`sqoop import` and `import-all-tables`."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from pydantic import TypeAdapter, ValidationError

from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import plain_name
from pipelines.importers.shell.holes import has_hole, without_holes
from pipelines.importers.sqoop.translation import Translation, hive_table, split_partition
from pipelines.schema import as_list
from pipelines.steps.transfer.step import Cast

MOST_READERS = 16
# Sqoop's files have no table, and a name in `default` might be another's.
FOLDERS_DATABASE = "sqoop"
_QUEUES = ("D mapreduce.job.queuename", "D mapred.job.queue.name", "D tez.queue.name")
_DELIMITERS = {r"\\t|\t|\\0?11|\\0x0?9": "\\t", r"\\0*1|\\0x0?1|\x01": "\\001"}
_CLAUSE = r"(?=\s*(?:$|\)|(?:{})\b))"
_AFTER_WHERE = "group|order|limit|having|union"
_cast = TypeAdapter(Cast)


class Import(Translation):
    def translate(self) -> None:
        options = self.options
        if "query" in options:
            if "table" in options:
                raise Problem("It has both --query and --table, which Sqoop refuses too. Remove one.")
            self.source["query"], table = _without_conditions(self.required("query")), ""
        else:
            self.source["table"] = self.database_table()
            self.source |= {"columns": self.columns(), "where": options.take("where").strip()}
            table = self.source["table"].rpartition(".")[2]
        is_appending = "append" in options
        self._into_hive(table if has_hole(table) else table and plain_name(table))
        self._increments(is_appending)
        self._casts()

    def _into_hive(self, table: str) -> None:
        options = self.options
        is_many = table == "{table}"
        if "hcatalog-table" in options or (is_many and "hcatalog-database" in options):
            self._hcatalog(table)
        elif options.take("hive-import"):
            self._hive(table)
        else:
            self._folder(table)
        self.name = self.target["table"].rpartition(".")[2]
        self.target["yarn_queue"] = options.take(*_QUEUES)
        if re.fullmatch(r"[1-9][0-9]{0,5}", options.values.get("num-mappers", "")):
            self.step["readers"] = min(readers := int(options.take("num-mappers")), MOST_READERS)
            if readers > MOST_READERS:
                self.left_out["--num-mappers"] = f"A transfer has at most {MOST_READERS} readers."
        if self.step["mode"] == "replace":
            self.notes.append("An empty source fails the Run, rather than empty the table. “allow_empty” lets it.")

    def _named(self, database: str, table: str, flag: str) -> str:
        if not table:
            raise Problem(f"With --query it needs --{flag}, to name the table. Add that.")
        return hive_table(database, table)

    def _hive(self, table: str) -> None:
        options = self.options
        table = table if table == "{table}" else options.take("hive-table") or table
        self.target["table"] = self._named(options.take("hive-database"), table, "hive-table")
        self.step["mode"] = "replace" if options.take("hive-overwrite") else "append"
        self.target["partition"] = self.partition(is_hcatalog=False)
        if table != "{table}":
            self.target["location"] = options.take("external-table-dir")
        self._format("")
        self._creation("create-hive-table")
        self.notes.append(
            "A table that Sqoop made has DOUBLE for DECIMAL, and BOOLEAN for TINYINT(1). The Run names such a column, "
            "and “cast” lets it in. A new table gets exact types."
        )

    def _hcatalog(self, table: str) -> None:
        options = self.options
        table = options.take("hcatalog-table") or table
        self.target["table"] = self._named(options.take("hcatalog-database"), table, "hcatalog-table")
        self.step["mode"] = "replace" if options.take("drop-and-create-hcatalog-table") else "append"
        if self.step["mode"] == "replace":
            self.notes.append("The table's rows are replaced, and its definition is kept.")
        self.target["partition"] = self.partition(is_hcatalog=True)
        self._dynamic_partitions(table)
        self._stanza(options.take("hcatalog-storage-stanza"))
        self._creation("create-hcatalog-table")

    def _dynamic_partitions(self, table: str) -> None:
        """HCatalog takes them from the table, which an import does not look at."""
        if "create-hcatalog-table" not in self.options and self.step["mode"] == "append" and table != "{table}":
            name = f"partition_by_{without_holes(table)}".rstrip("_")
            answer = self.ask(name, "If the Hive table is partitioned by columns of the source, their names")
            self.target["partition_by"] = [] if has_hole(answer) else as_list(answer)

    def _creation(self, flag: str) -> None:
        if self.options.take(flag):
            self.notes.append(f"The table is created if it is missing. With --{flag}, Sqoop fails if it is there.")

    def _folder(self, table: str) -> None:
        """With no table to load, Sqoop leaves files in a folder. Here a table lies over that folder."""
        options, folder = self.options, ""
        if table != "{table}":
            parent = options.take("warehouse-dir")
            own = self.source.get("table", "").rpartition(".")[2]
            folder = options.take("target-dir") or (parent and own and f"{parent.rstrip('/')}/{own}")
        folder, partition = split_partition(folder)
        parts = folder.split("/")
        table = table or plain_name(next((part for part in reversed(parts) if not has_hole(part)), "") or "query")
        # A folder for each day keeps the earlier days, and so does a partition.
        if (dated := [part for part in parts if has_hole(part)]) and not has_hole(table):
            partition = {"ds": "-".join(dated)} | partition
            self.notes.append("What varies in --target-dir became the partition “ds”, whose folders start with ds=.")
            folder = "/".join(parts[: -len(dated)]) if parts[-len(dated) :] == dated else "."
        if not re.match(r"/|[a-z0-9]+:/", folder or "/"):
            self.left_out["--target-dir"], folder = "A table lies in one folder, given by its whole path.", ""
        self.target |= {"table": f"{FOLDERS_DATABASE}.{table}", "partition": partition, "location": folder}
        options.take("delete-target-dir")
        self.step["mode"] = "append" if options.take("append") or "incremental" in options else "replace"
        self._format(",")
        self.notes.append(
            "It has no --hive-import, so Sqoop only wrote files. HiveHub writes them as a table in the database "
            f"“{FOLDERS_DATABASE}”{', in the same folder' if folder else ''}. In text files, NULL is \\N."
        )

    def _format(self, usual_delimiter: str) -> None:
        options = self.options
        if options.take("as-parquetfile"):
            self.target["format"] = "parquet"
        elif not any(f"as-{kind}file" in options for kind in ("avrodata", "sequence", "binary")):
            given = options.values.get("fields-terminated-by", usual_delimiter)
            spelled = next((ours for theirs, ours in _DELIMITERS.items() if re.fullmatch(theirs, given)), given)
            if spelled in ("\\t", "\\001", *",;|~^"):
                options.take("fields-terminated-by", "as-textfile")
                self.target |= {"format": "text", "delimiter": spelled}
            elif options.take("as-textfile"):
                self.target["format"] = "text"

    def _stanza(self, stanza: str) -> None:
        def take(pattern: str) -> re.Match[str] | None:
            nonlocal stanza
            if found := re.search(pattern, stanza, re.IGNORECASE):
                stanza = stanza.replace(found[0], "")
            return found

        stanza = " ".join(stanza.split())[:5000]
        if found := take(r"stored as (orc|parquet|text)(file)?\b"):
            self.target["format"] = found[1].lower()
        if found := take(r"clustered by ?\(([^()]*)\) ?into (\d{1,4}) buckets"):
            self.target |= {"clustered_by": re.findall(r"\w+", found[1]), "buckets": int(found[2])}
        if found := take(r"""location ['"]([^'"]+)['"]"""):
            self.target["location"] = found[1]
        if found := take(r"tblproperties ?\(([^()]*)\)"):
            properties = dict(re.findall(r"""['"]([^'"]+)['"] ?= ?['"]([^'"]*)['"]""", found[1]))
            self.target["transactional"] = properties.pop("transactional", "").lower() == "true"
            self.target["properties"] = properties
        if stanza.strip(" ;"):
            self.left_out["--hcatalog-storage-stanza"] = (
                "Only ORC, Parquet or text, buckets, location and properties carry over. For the rest, create the "
                "table first."
            )

    def _increments(self, is_appending: bool) -> None:
        options = self.options
        if not (kind := options.take("incremental").lower()):
            return
        if kind not in ("append", "lastmodified"):
            raise Problem("Its --incremental is neither append nor lastmodified. Correct it.")
        column, last = self.required("check-column"), options.take("last-value").strip()
        if self.step["mode"] == "replace":
            self._replace_with_increment(column, ">" if kind == "append" else ">=", last)
            return
        if kind == "lastmodified" and not is_appending and (key := options.take_list("merge-key")):
            self.step |= {"mode": "upsert", "key": key}
        self.step |= {"watermark": column, "start_after": _just_before(last) if kind == "lastmodified" else last}
        if has_hole(last):
            self.notes.append(
                "--last-value counts only in the first Run, which copies the rows after it. Then the Watermark goes on."
            )

    def _replace_with_increment(self, column: str, sign: str, last: str) -> None:
        if "query" in self.source:
            raise Problem("It overwrites the table with an increment of a query. Put the condition in the query.")
        if last:
            value = last if re.fullmatch(r"-?\d+", last) else "'" + re.sub(r"['\\]", r"\g<0>\g<0>", last) + "'"
            where = self.source["where"]
            self.source["where"] = (where and f"({where}) AND ") + f"{column} {sign} {value}"
        self.notes.append(
            "It overwrites the table with the rows past --last-value, so that is a fixed filter and no Watermark."
        )

    def _casts(self) -> None:
        casts = {}
        for flag in ("map-column-java", "map-column-hive"):
            for pair in re.findall(r"(?:[^,(]|\([^()]*\))+", self.options.take(flag)):
                column, _, type = (part.strip() for part in pair.replace("%2C", ",").replace("%2c", ",").partition("="))
                try:
                    if flag == "map-column-java" and type.lower() not in ("string", "integer", "long", "double"):
                        raise ValueError
                    casts[column] = _cast.validate_python({"integer": "int", "long": "bigint"}.get(type.lower(), type))
                except ValidationError, ValueError:
                    self.left_out[f"--{flag} {column[:100]}"] = "No cast gives that type. The column keeps its own."
        self.step["cast"] = casts


class AllTables(Import):
    def translate(self) -> None:
        if not (schema := self.schema or self.usual_schema):
            raise Problem("Its --connect names no database. Add one, as in jdbc:mysql://host/shop.")
        self.source |= {"tables": [f"{schema}.*"], "exclude": self.options.take_list("exclude-tables")}
        self._into_hive("{table}")
        self._casts()
        self.name = schema


def _without_conditions(query: str) -> str:
    """$CONDITIONS is where Sqoop put each mapper's range, so it stands for true."""
    query = re.sub(r"\\?\$(CONDITIONS\b|\{CONDITIONS\})", "$CONDITIONS", query).rstrip("; \t\n")
    query = re.sub(rf"(?i)(?<=\S)\s+and\s+\$CONDITIONS{_CLAUSE.format(f'and|or|{_AFTER_WHERE}')}", "", query)
    query = re.sub(rf"(?i)(?<=\S)\s+where\s+\$CONDITIONS{_CLAUSE.format(_AFTER_WHERE)}", "", query)
    return query.replace("$CONDITIONS", "(1 = 1)")


def _just_before(moment: str) -> str:
    """lastmodified takes the rows at --last-value too, and a Watermark those after it."""
    with suppress(ValueError, OverflowError):
        return str(datetime.fromisoformat(moment) - timedelta(microseconds=1))
    return moment
