"""Read what a Prefect server has recorded."""

import json
import urllib.request


def find(url, kind, query):
    request = urllib.request.Request(
        f"{url}/{kind}/filter", json.dumps(query).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)
