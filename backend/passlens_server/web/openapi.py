"""`python -m passlens_server.web.openapi > docs/openapi.json` renews the committed document."""

import json

from passlens_server.web.app import create_app

if __name__ == "__main__":
    print(json.dumps(create_app().openapi(), indent=2))
