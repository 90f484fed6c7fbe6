"""A Pipeline's versions, and the page where two people's edits meet."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.models import signed_in
from connections.connectors.errors import Problem
from pipelines import library, permissions, yaml_files
from pipelines.models import Pipeline, PipelineVersion
from pipelines.versions import diffs
from pipelines.versions.merging import Merge
from pipelines.views.drafting import find_draft
from pipelines.views.pipelines import find_pipeline

PAGE_SIZE = 25


def _numbered(pipeline: Pipeline, number: str) -> PipelineVersion:
    if not number.isdecimal() or len(number) > 9:
        raise Http404
    return get_object_or_404(pipeline.versions, number=number)


def versions(request: HttpRequest, name: str) -> HttpResponse:
    pipeline = find_pipeline(name)
    chosen = _numbered(pipeline, request.GET["number"]) if "number" in request.GET else pipeline.version
    show = request.GET.get("show", "")
    diff = diffs.between(pipeline.version if show == "restoring" else chosen.previous, chosen)
    pages = Paginator(pipeline.versions.defer("content").order_by("-number"), PAGE_SIZE)
    user = signed_in(request)
    context = {
        "pipeline": pipeline,
        "page": pages.get_page(request.GET.get("page") or (pipeline.version.number - chosen.number) // PAGE_SIZE + 1),
        "chosen": chosen,
        "show": show,
        "diff": diff.splitlines(),
        "yaml": yaml_files.write([chosen.definition.content]) if show == "yaml" else "",
        "may_restore": user.is_editor and not pipeline.is_read_only and permissions.may_edit(user, pipeline),
    }
    return render(request, "versions/versions.html", context)


@require_POST
def restore(request: HttpRequest, name: str) -> HttpResponse:
    pipeline = find_pipeline(name)
    version, base = (_numbered(pipeline, request.POST.get(key, "")) for key in ("number", "base"))
    try:
        pipeline, outcome = library.restore(version, request.user.get_username(), base)
    except Problem as problem:
        messages.error(request, str(problem))
        return redirect(version)
    is_same = outcome == "unchanged"
    messages.success(request, "The Pipeline is like that already." if is_same else f"Restored {version}.")
    return redirect(pipeline.version)


def merge(request: HttpRequest, id: UUID) -> HttpResponse:
    editing = find_draft(request, id)
    if not (base := editing.draft.base) or (theirs := base.pipeline.version) == base:
        return redirect("editor", id)
    library.check_editable(base.pipeline, request.user.get_username())
    # Choices that were made against an earlier version settle nothing.
    is_answer = request.POST.get("their version") == str(theirs.number)
    joining = Merge(request.POST if is_answer else {})
    merged = joining.of(base.definition.content, editing.content, theirs.definition.content)
    if is_answer and all(clash.place in request.POST for clash in joining.clashes):
        editing.content, editing.draft.base = merged, theirs
        editing.store()
        messages.success(request, f"Your draft now has the changes of {theirs} too. Look it over, then save.")
        return redirect("editor", id)
    context = {
        "editing": editing,
        "theirs": theirs,
        "clashes": joining.clashes,
        "their_diff": diffs.of_contents(base.definition.content, theirs.definition.content).splitlines(),
        "my_diff": diffs.of_contents(base.definition.content, editing.content).splitlines(),
    }
    return render(request, "versions/merge.html", context)
