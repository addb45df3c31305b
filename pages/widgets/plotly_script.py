"""The route that serves plotly.js from the installed package, so charts need no internet."""

import plotly
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

URL = f"/plotly-{plotly.__version__}.js"


def _respond(request: Request) -> Response:
    from plotly.offline import get_plotlyjs

    # Compressing it for each request would take longer than sending it.
    headers = {"Cache-Control": "max-age=31536000, immutable", "Content-Encoding": "identity"}
    return Response(get_plotlyjs(), media_type="text/javascript", headers=headers)


ROUTE = Route(URL, _respond)
