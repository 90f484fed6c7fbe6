"""`sqoop export`."""

import re

from connections.connectors.errors import Problem
from pipelines.importers.shell.holes import without_holes
from pipelines.importers.sqoop.translation import Translation, hive_table, split_partition

_WAREHOUSE = re.compile(r"(?:.*/(?P<database>[^/=]+)\.db|.*/hive/warehouse|.*/tablespace/\w+/hive)/(?P<table>[^/=]+)")


class Export(Translation):
    def translate(self) -> None:
        self.target["table"] = self.database_table()
        self.name = self.target["table"].rpartition(".")[2]
        if table := self.options.take("hcatalog-table"):
            partition = self.partition(is_hcatalog=True)
            self.source |= {
                "table": hive_table(self.options.take("hcatalog-database"), table),
                "columns": self.columns(),
            }
        else:
            folder, partition = split_partition(self.required("export-dir").removesuffix("*"))
            self.source |= {"table": self._table_over(folder), "columns": self.columns()}
            # A partition's values are in its folder's name, and not in the files that Sqoop read.
            self.source["leave_out"] = [] if self.source["columns"] else list(partition)
            self.notes.append("Columns are matched by name, where Sqoop went by position. “rename” pairs up others.")
        quoted = {key: re.sub(r"['\\]", r"\\\g<0>", value) for key, value in partition.items()}
        self.source["where"] = " AND ".join(f"`{key}` = '{value}'" for key, value in quoted.items())
        self._updates()

    def _table_over(self, folder: str) -> str:
        if found := _WAREHOUSE.fullmatch(folder):
            self.notes.append("The Hive table is taken from the path in --export-dir.")
            return hive_table(found["database"], found["table"])
        name = f"hive_table_for_{without_holes(self.name)}".rstrip("_")
        return self.ask(name, "The Hive table over --export-dir, as database.table")

    def _updates(self) -> None:
        self.step["mode"] = "upsert" if (key := self.options.take_list("update-key")) else "append"
        if not key:
            return
        mode = self.options.take("update-mode").lower() or "updateonly"
        if mode not in ("updateonly", "allowinsert"):
            raise Problem("Its --update-mode is neither updateonly nor allowinsert. Correct it.")
        if mode == "updateonly":
            self.step["key"], self.target["update_only"] = key, True
        else:
            self.left_out["--update-key"] = (
                "With allowinsert, Sqoop on MySQL ignores it too, and goes by the table's own keys. Rows are matched "
                "on the primary key. If another is meant, give it as “key”."
            )
