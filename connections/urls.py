from django.urls import path

from accounts.access import editors, operators, viewers
from connections.views import browsing, editing

urlpatterns = [
    path("connections/", viewers(editing.connection_list), name="connections"),
    path("connections/-/new/", editors(editing.choose_kind), name="connection-kinds"),
    path("connections/-/new/<kind>/", editors(editing.add), name="connection-add"),
    path("connections/-/new/<kind>/uri/", editors(editing.read_uri), name="connection-uri"),
    path("connections/<name>/", editors(editing.edit), name="connection-edit"),
    path("connections/<name>/test/", editors(editing.test), name="connection-test"),
    path("connections/<name>/delete/", editors(editing.delete), name="connection-delete"),
    path("connections/<name>/groups/", editing.limit, name="connection-groups"),
    path("browse/", editors(browsing.first), name="browse-first"),
    path("browse/<name>/", editors(browsing.page), name="browse"),
    path("browse/<name>/<part>/", editors(browsing.part), name="browse-part"),
    path("errands/<uuid:id>/", operators(editing.errand), name="errand"),
]
