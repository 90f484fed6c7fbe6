from django.utils import timezone

from pipelines.models import Table
from tests.support.hub import copy, save
from tests.support.waiting import until


def test_a_table_is_listed_with_its_links_and_loads(api, table):
    pipeline = save(copy("shop.orders", table))
    [found] = until(lambda: api("GET", f"/tables?q={table}")["items"])
    assert (found["name"], found["last_load"]) == (table, None)
    source = {"kind": "table", "connection": "mysql_default", "name": "shop.orders"}
    link = {"pipeline": pipeline.name, "step": "step", "is_feed": True, "ends": [source]}
    assert api("GET", f"/tables/{found['id']}/links")["items"] == [link]
    Table.objects.get(id=found["id"]).loads.create(at=timezone.now(), how="replace", rows=7)
    assert [load["rows"] for load in api("GET", f"/tables/{found['id']}/loads")["items"]] == [7]
    assert api.refusal("GET", "/tables/0/loads")[0] == 404
