"""How a masked column of a database arrives."""

from dataclasses import replace

import pyarrow as pa

from connections.connectors.databases.fields import Arrival


def arrival(mask: str, unmasked: Arrival) -> Arrival:
    if mask == "blank":
        return replace(unmasked, remark="")
    return Arrival(pa.string(), unmasked.select, 64 if mask == "hash" else 8)
