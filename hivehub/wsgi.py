import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application
from django.template.loader import get_template
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hivehub.settings")
application = get_wsgi_application()
# Now, for all processes at once, rather than during someone's first request.
reverse("overview")
get_template("base.html")

environment = import_module("connections.environment")  # its models need the application
environment.mirror()
environment.forget_unset()
