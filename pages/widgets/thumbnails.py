"""The route that serves photos to the browser, and its URLs."""

from collections.abc import Sequence
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from composite_core import CompositeError
from composite_core.sharing.mode import for_visitors
from composite_core.study.views.thumbnails import photo_table, stand_in, thumbnail

_PATH = "/thumbnail"
_HEADERS = {
    "Cache-Control": "private, max-age=31536000, immutable",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def thumbnail_urls(
    study: str,
    images: Sequence[str],
    boxes: Sequence[Sequence[float]] | None = None,
    size: int = 160,
) -> list[str]:
    """One URL per image id. It holds the file's digest, so a browser can keep it for good."""
    digests = photo_table(study)["digest"].reindex(images, fill_value="")
    urls = [
        f"{_PATH}?{urlencode({'study': study, 'image': image, 'size': size, 'v': digest[:8]})}"
        for image, digest in digests.items()
    ]
    if boxes is None:
        return urls
    corners = (",".join(f"{value:.1f}" for value in box) for box in boxes)
    return [f"{url}&box={box}" for url, box in zip(urls, corners, strict=True)]


def _respond(request: Request) -> Response:
    query = request.query_params
    try:
        box = [float(value) for value in query["box"].split(",")] if "box" in query else None
        size = int(query.get("size", 160))
    except ValueError:
        return PlainTextResponse("The size is a whole number, and the box is x1,y1,x2,y2.", 400)
    try:
        study, image = query.get("study", ""), query.get("image", "")
        if tile := stand_in(study, image):
            # The photo may yet be found.
            headers = _HEADERS | {"Cache-Control": "no-store"}
            return Response(tile, media_type="image/svg+xml", headers=headers)
        picture = thumbnail(study, image, box, size)
    except CompositeError as error:
        return PlainTextResponse(for_visitors(str(error)), 404)
    return Response(picture, media_type="image/jpeg", headers=_HEADERS)


ROUTE = Route(_PATH, _respond)
