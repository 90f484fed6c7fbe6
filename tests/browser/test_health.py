from django.utils import timezone
from playwright.sync_api import expect

from pipelines.engine import firing
from pipelines.models import Installation
from tests.support.hub import save, value


def test_a_restored_hivehub_is_resumed_from_its_health_page(page, hub):
    firing.set_paused(pipeline := save(value("1"), schedule="0 0 29 2 *"), True, "tester")
    Installation.objects.update(restored_from=timezone.now(), paused_pipelines=[pipeline.id])
    try:
        page.goto(f"{hub.url}/health/")
        expect(page.get_by_role("row", name="Redis")).to_contain_text("Fine")
        expect(page.get_by_role("cell", name="Worker for default")).to_have_count(1)
        page.get_by_label("has stopped for good").check()
        page.get_by_role("button", name="Resume 1 Pipeline").click()
        expect(page.get_by_text("Resumed 1 Pipeline(s)")).to_be_visible()
        pipeline.refresh_from_db()
        assert pipeline.next_run_at and not Installation.own().restored_from
    finally:
        Installation.objects.update(restored_from=None)
