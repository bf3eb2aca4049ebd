"""Serves the plotly.js that comes inside the Python package, so that pages need no other host."""

from importlib import resources

from fastapi import APIRouter
from fastapi.responses import FileResponse

router = APIRouter()


@router.get("/assets/plotly.min.js")
def plotly_js() -> FileResponse:
    # Pages put the version in the address, so a browser may keep this for good.
    path = resources.files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(path), headers={"Cache-Control": "max-age=31536000, immutable"})
