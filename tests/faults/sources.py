"""Sources with a writer at work on them. Each keeps the states that it went through, as sorted rows."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

PARTS = "abc"


class Source:
    def __init__(self, chance):
        self.chance, self.ids, self.rows = chance, itertools.count(1), {}

    def new_row(self, id=None):
        return id or next(self.ids), self.chance.randrange(10**9), self.chance.choice(PARTS)

    def state(self):
        return sorted(self.rows.values())

    @contextmanager
    def busy(self):
        def write():
            while not stop.wait(0.1):
                self.change()
                states.append(self.state())

        self.begin()
        states, stop = [self.state()], threading.Event()
        with ThreadPoolExecutor(1) as thread:
            writing = thread.submit(write)
            try:
                yield states
            finally:
                stop.set()
            writing.result()


class MySQLSource(Source):
    """Each change is one transaction. Some rows commit long after rows with higher ids."""

    def __init__(self, chance, mysql, table, only_grows):
        super().__init__(chance)
        self.table, self.only_grows, self.late = table, only_grows, None
        mysql.fill(
            table, "id INT PRIMARY KEY, v INT, at TIMESTAMP DEFAULT NOW() ON UPDATE NOW(), part VARCHAR(9)", rows=[]
        )
        self.quick, self.slow = mysql.another(), mysql.another()
        self.put(self.quick, rows := [self.new_row() for _ in range(300)])
        self.rows = {row[0]: row for row in rows}

    def put(self, connection, rows):
        connection.cursor().executemany(f"REPLACE INTO {self.table} (id, v, part) VALUES (%s, %s, %s)", rows)

    def begin(self):
        self.change()

    def change(self):
        if self.late and self.chance.random() < 0.3:
            self.slow.commit()
            self.rows[self.late[0]], self.late = self.late, None
            return
        if not self.late:
            self.slow.begin()
            self.put(self.slow, [late := self.new_row()])
            self.late = late
        rows = [self.new_row(), self.new_row()]
        self.quick.begin()
        if not self.only_grows:
            changed, gone = self.chance.sample(sorted(self.rows), 2)
            rows.append(self.new_row(changed))
            self.quick.query(f"DELETE FROM {self.table} WHERE id = {gone}")
            del self.rows[gone]
        self.put(self.quick, rows)
        self.quick.commit()
        self.rows |= {row[0]: row for row in rows}

    def close(self):
        self.quick.close()
        self.slow.close()


class HiveSource(Source):
    """Each change is a file that appears whole in the table's folder."""

    def __init__(self, chance, hive, table):
        super().__init__(chance)
        hive(
            f"CREATE EXTERNAL TABLE {table} (id INT, v INT, part STRING) TBLPROPERTIES ('external.table.purge'='true')"
        )
        self.folder = hive.folder(table)

    def begin(self):
        for file in self.folder.iterdir():
            file.unlink()
        self.ids, self.rows = itertools.count(self.chance.randrange(1, 300)), {}
        self.change(300)

    def change(self, count=2):
        rows = [self.new_row() for _ in range(count)]
        (hidden := self.folder / ".new").write_text("".join("\x01".join(map(str, row)) + "\n" for row in rows))
        hidden.rename(self.folder / str(rows[0][0]))
        self.rows |= {row[0]: row for row in rows}

    def close(self):
        pass
