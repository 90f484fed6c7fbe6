from django.urls import path

from connections.views import browsing, editing

urlpatterns = [
    path("connections/", editing.connection_list, name="connections"),
    path("connections/-/new/", editing.choose_kind, name="connection-kinds"),
    path("connections/-/new/<kind>/", editing.add, name="connection-add"),
    path("connections/-/new/<kind>/uri/", editing.read_uri, name="connection-uri"),
    path("connections/<name>/", editing.edit, name="connection-edit"),
    path("connections/<name>/test/", editing.test, name="connection-test"),
    path("connections/<name>/delete/", editing.delete, name="connection-delete"),
    path("browse/", browsing.first, name="browse-first"),
    path("browse/<name>/", browsing.page, name="browse"),
    path("browse/<name>/<part>/", browsing.part, name="browse-part"),
    path("errands/<uuid:id>/", editing.errand, name="errand"),
]
