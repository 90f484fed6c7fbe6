"""The Settings page: variables and pools."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from connections.connectors.errors import Problem
from connections.views.editing import go_to
from pipelines import shared
from pipelines.models import Pool, Status, StepRun, Variable


def settings(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        messages.success(request, _change(request))
        return go_to(request, reverse("settings"))
    busy = StepRun.objects.filter(status__in=[Status.QUEUED, Status.RUNNING]).exclude(pool="").order_by()
    in_use = dict(busy.values_list("pool").annotate(Count("id")))
    pools = [(pool, in_use.get(pool.name, 0)) for pool in Pool.objects.all()]
    return render(request, "settings.html", {"variables": Variable.objects.all(), "pools": pools})


def _change(request: HttpRequest) -> str:
    posted, actor = request.POST, request.user.get_username()
    name, is_pool = posted.get("name", "").strip(), posted.get("what") == "pool"
    if "delete" in posted:
        shared.delete(get_object_or_404(Pool, name=name) if is_pool else get_object_or_404(Variable, name=name), actor)
        return f"Deleted “{name}”."
    if not is_pool:
        shared.set_variable(name, posted.get("value", ""), "is_secret" in posted, actor, "is_source" in posted)
    elif (slots := posted.get("slots", "").strip()).isdecimal():
        shared.set_pool(name, int(slots[:9]), actor)
    else:
        raise Problem("Give the number of slots as a whole number.")
    return f"Set “{name}”."
