from django.urls import path

from pipelines.lineage import views
from pipelines.views import search

urlpatterns = [
    path("search/", search.find, name="search"),
    path("tables/", views.table_list, name="tables"),
    path("tables/<connection>/<table>/", views.table_page, name="table"),
    path("loads/<int:id>/accept/", views.accept, name="load-accept"),
    path("runs/<int:id>/loads/", views.run_loads, name="run-loads"),
]
