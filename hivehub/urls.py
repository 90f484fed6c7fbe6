from django.urls import include, path

from hivehub import demo_mail, reset_mail

PARTS = (
    "accounts",
    "connections",
    "pipelines",
    "pipelines.importers",
    "pipelines.lineage",
    "pipelines.versions",
    "hivehub.api",
    "hivehub.upkeep",
)

urlpatterns = [
    *(path("", include(f"{part}.urls")) for part in PARTS),
    path("password/", reset_mail.forgotten, name="password-forgotten"),
    path("mail/", demo_mail.inbox, name="mail"),
    path("mail/<key>/", demo_mail.html_part, name="mail-html"),
]
