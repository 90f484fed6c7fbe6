from django.urls import path

from pipelines.importers import views

urlpatterns = [
    path("import/", views.connections, name="import-connections"),
    path("import/variables/", views.variables, name="import-variables"),
    path("import/sqoop/", views.sqoop, name="import-sqoop"),
]
