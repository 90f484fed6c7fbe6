import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hivehub.settings")
application = get_wsgi_application()
import_module("hivehub.urls")  # now, rather than during someone's first request

environment = import_module("connections.environment")  # its models need the application
environment.mirror()
environment.forget_unset()
