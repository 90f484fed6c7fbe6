import re

HTMX = {"HX-Request": "true"}


def finished(web, response):
    """All that the page gets while it waits for a worker."""
    text = response.text
    while "aria-busy" in response.text:
        response = web.get(re.search(r"/errands/[\w-]+/", response.text)[0])
        text += response.text
    return text
