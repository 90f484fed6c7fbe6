from django.urls import path

from accounts.access import editors, viewers
from pipelines.versions import views

urlpatterns = [
    path("pipelines/<name>/versions/", viewers(views.versions), name="pipeline-versions"),
    path("pipelines/<name>/restore/", editors(views.restore), name="pipeline-restore"),
    path("drafts/<uuid:id>/merge/", editors(views.merge), name="draft-merge"),
]
