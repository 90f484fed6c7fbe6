"""The Pipeline editor. Each change goes into a Draft at once; Save makes it the Pipeline's next version."""

from collections import defaultdict
from typing import Any
from urllib.parse import quote
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from connections import errands
from connections.connectors.errors import Problem
from connections.validation import REQUIRED
from connections.views.editing import go_to
from pipelines import library, yaml_files
from pipelines.drafts import Editing
from pipelines.drawing import graph
from pipelines.forms import ContentForm, PipelineForm, StepForm, parameter_rows, write_parameters
from pipelines.parameters import TYPES
from pipelines.schema import Fault, Invalid
from pipelines.steps import step_kinds
from pipelines.steps.drop_partitions import DropPartitions, chosen
from pipelines.views.drafting import find_draft, preview_renderer, save_draft, schedule_context
from pipelines.views.pipelines import find_pipeline


@require_POST
def begin(request: HttpRequest, name: str | None = None) -> HttpResponse:
    editing = Editing.begin(request.user.pk, find_pipeline(name).version if name else None)
    return redirect("editor", editing.id)


def step_url(editing: Editing, name: str = "") -> str:
    return reverse("editor", args=[editing.id]) + (f"?step={quote(name)}" if name else "")


def editor(request: HttpRequest, id: UUID) -> HttpResponse:
    editing = find_draft(request, id)
    name = request.POST.get("open_step", request.GET.get("step", ""))
    name = name if name in editing.steps else ""
    if request.method != "POST":
        form = StepForm(editing, name) if name else PipelineForm(editing)
        return render(request, "editor/editor.html", _context(editing, name, form))
    if name:
        form = StepForm(editing, name, request.POST)
        name = form.apply()
    elif "pipeline" in request.POST:
        form = PipelineForm(editing, request.POST)
        form.write_to(editing.content)
        write_parameters(editing.content, request.POST)
    else:
        raise Problem("That Step is no longer in this draft. Reload the page.")
    editing.store()
    if form.is_valid() and (response := _act(request, editing, name)):
        return response
    response = render(request, "editor/changed.html", _context(editing, name, form))
    response["HX-Replace-Url"] = step_url(editing, name)
    return response


def _act(request: HttpRequest, editing: Editing, name: str) -> HttpResponse | None:
    """Buttons post the form too, so that leaving it never loses the last thing typed."""
    posted = request.POST
    if "save" in posted or "run" in posted:
        return save_draft(request, editing)
    if "look" in posted and name:
        choice = DropPartitions.checked(editing.filled_step(name)).choice(preview_renderer(editing, timezone.now()))
        return errands.start(request, chosen, choice, template="editor/doomed.html")
    if kind := posted.get("add"):
        if kind not in step_kinds():
            raise Http404
        name = editing.add_step(kind, {"kind": kind} | ({"after": [name]} if name else {}))
    elif "remove" in posted and name:
        editing.remove_step(name)
        name = ""
    elif len(link := [step for step in posted.get("link", "").split() if step in editing.steps]) == 2:
        editing.set_after(name := link[1], [*editing.after(link[1]), link[0]])
    elif posted.get("go") in ("editor-yaml", "wizard-columns"):
        return go_to(request, f"{reverse(posted.get('go'), args=[editing.id])}?step={quote(name)}")
    elif "go" in posted:
        name = posted.get("go", "").removeprefix("step ")
    else:
        return None
    editing.store()
    return go_to(request, step_url(editing, name))


def _context(editing: Editing, name: str, form: ContentForm) -> dict[str, Any]:
    by_step: dict[str, list[Fault]] = defaultdict(list)
    for fault in editing.faults():
        is_in_step = len(fault.place) > 1 and fault.place[0] == "steps"
        by_step[str(fault.place[1]) if is_in_step else ""].append(fault)
    for fault in by_step[name]:
        # What is merely not filled in yet is pointed out at Save, not while the person is on their way.
        if fault.place != ("steps",) and fault.message != REQUIRED:
            form.add_fault(fault.place[2:] if name else fault.place, fault.message)
    nodes = [
        graph.Node(
            step,
            editing.kind(step).label,
            editing.kind(step).icon,
            "",
            "failed" * bool(by_step[step]),
            step == name,
        )
        for step in editing.steps
    ]
    context = {
        "editing": editing,
        "name": name,
        "form": form,
        "graph": graph.lay_out(nodes, {step: editing.after(step) for step in editing.steps}),
        "kinds": step_kinds(),
    }
    if name:
        return context | {"kind": editing.kind(name), "preview": _sql_preview(editing, name)}
    parameters = [*parameter_rows(editing.content), {}]
    return context | schedule_context(editing) | {"parameters": parameters, "parameter_types": TYPES}


def _sql_preview(editing: Editing, name: str) -> str:
    try:
        return editing.kind(name).checked(editing.filled_step(name)).preview(preview_renderer(editing, timezone.now()))
    except Invalid:
        return ""
    except Problem as problem:
        return f"-- This cannot be filled in before a Run. {problem.message}"


def as_yaml(request: HttpRequest, id: UUID) -> HttpResponse:
    editing = find_draft(request, id)
    if request.method != "POST":
        return render(request, "editor/yaml.html", {"editing": editing, "yaml": yaml_files.write([editing.content])})
    document, *others = yaml_files.read(request.POST.get("yaml", ""), "The YAML")
    if others:
        raise Problem("The editor takes one Pipeline. Apply several with `hivehub apply`.")
    try:
        library.check(document.content)
    except Invalid as invalid:
        raise Problem("\n".join(map(document.locate, invalid.faults))) from None
    editing.content = document.content
    editing.store()
    return go_to(request, step_url(editing)) if "go" in request.POST else save_draft(request, editing)
