"""What differs between the versions of Hive."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Version:
    text: str

    @property
    def major(self) -> int:
        return int(self.text.partition(".")[0])

    @property
    def purges(self) -> bool:
        """Whether external.table.purge means anything. Cloudera's Hive 3 has it, and a longer number."""
        return self.major >= 4 or bool(re.match(r"3\.1\.\d+\.\d", self.text))

    def __str__(self) -> str:
        return f"Hive {self.text[:40]}"


LATEST = Version("4")
