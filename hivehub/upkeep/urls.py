from django.urls import path

from hivehub.upkeep import views

urlpatterns = [
    path("health/", views.health, name="health"),
    path("health/resume/", views.resume, name="resume"),
    path("metrics", views.metrics, name="metrics"),
]
