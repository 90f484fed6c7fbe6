from django.urls import include, path

from hivehub import demo_mail

urlpatterns = [
    *(path("", include(f"{app}.urls")) for app in ("accounts", "connections", "pipelines")),
    path("mail/", demo_mail.inbox, name="mail"),
    path("mail/<key>/", demo_mail.html_part, name="mail-html"),
]
